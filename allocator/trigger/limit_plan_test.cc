#include "allocator/trigger/limit_plan.h"

#include <vector>

#include "allocator/trigger/limit_levels.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kLimit = 1000 * kMiB;
constexpr uint64_t kHour = 3'600'000;

// The MiB at which a steady climb takes snapshots.
std::vector<int> Ascend(LimitLevels& levels, int from, uint64_t now) {
  std::vector<int> taken;
  for (int used = from; used <= 1000; ++used) {
    if (levels.Reach(used * kMiB, kLimit, now)) taken.push_back(used);
  }
  return taken;
}

TEST(LimitLevels, RungsCloseInOnTheLimit) {
  LimitLevels levels;
  EXPECT_EQ(Ascend(levels, 0, 0), (std::vector{800, 900, 950, 975, 990}));
}

TEST(LimitLevels, AJumpOverSeveralRungsTakesOneSnapshot) {
  LimitLevels levels;
  EXPECT_EQ(Ascend(levels, 960, 0), (std::vector{960, 975, 990}));
}

TEST(LimitLevels, RoomIsToTheNextRung) {
  LimitLevels levels;
  EXPECT_EQ(levels.Room(100 * kMiB, kLimit), 700 * kMiB);
  levels.Reach(810 * kMiB, kLimit, 0);
  EXPECT_EQ(levels.Room(810 * kMiB, kLimit), 90 * kMiB);
}

TEST(LimitLevels, ADayOfHoveringOrSawingWritesLittleAndNeverStops) {
  for (const uint64_t low : {790, 100}) {
    LimitLevels levels;
    int taken = 0;
    uint64_t last = 0;
    for (uint64_t now = 0; now < 24 * kHour; now += 500) {
      if (levels.Reach((now % 1000 ? 810 : low) * kMiB, kLimit, now)) {
        ++taken;
        last = now;
      }
    }
    EXPECT_LT(taken, 150);
    EXPECT_GT(last, 24 * kHour - kHour / 4);
  }
}

TEST(LimitLevels, OnlyTheFirstSpikesAreForgottenAtOnce) {
  LimitLevels levels;
  for (int i = 0; i < 3; ++i) EXPECT_EQ(Ascend(levels, 0, i).size(), 5U);
  EXPECT_EQ(Ascend(levels, 0, 3).size(), 0U);
  EXPECT_EQ(Ascend(levels, 0, 2 * kHour).size(), 5U);
  EXPECT_EQ(Ascend(levels, 0, 2 * kHour + 1).size(), 5U);
}

TEST(LimitLevels, FollowsAChangedLimit) {
  LimitLevels levels;
  EXPECT_FALSE(levels.Reach(495 * kMiB, kLimit, 0));
  EXPECT_TRUE(levels.Reach(495 * kMiB, kLimit / 2, 1));
  EXPECT_EQ(Ascend(levels, 495, 2).size(), 5U);
}

// One single-threaded process, which has touched all that it asked for.
struct Scene {
  explicit Scene(uint64_t mib) {
    pressure.used = pressure.all_processes = pressure.own = mib * kMiB;
    now.demand = now.held = mib * kMiB;
  }
  void Reserve(uint64_t mib) {
    pressure.untouched += mib * kMiB;
    now.demand += mib * kMiB;
  }
  LimitPlan GrowTo(uint64_t mib) {
    now.demand = pressure.used = pressure.own = mib * kMiB;
    return Plan();
  }
  LimitPlan Plan() { return planner.Plan(pressure, now); }

  LimitPlanner planner;
  Pressure pressure = {kLimit, true, 0, 0, 0, 0, 1};
  LimitPlanner::ProcessState now = {0, 0, 0, 3 * kMiB, false, false};
};

TEST(LimitPlanner, WantsAThreadOnlyForGrowthThatItCouldMiss) {
  Scene scene(500);
  EXPECT_FALSE(scene.Plan().wants_thread);
  scene.Reserve(490);
  EXPECT_FALSE(scene.Plan().wants_thread);
  EXPECT_LT(scene.Plan().rise_bytes, 10 * kMiB);
  scene.Reserve(20);
  EXPECT_TRUE(scene.Plan().wants_thread);
  EXPECT_FALSE(scene.planner.Plan(std::nullopt, scene.now).wants_thread);
}

TEST(LimitPlanner, KeepsItsThreadOnlyWhileTheProgramHasSeveral) {
  Scene scene(100);
  scene.pressure.threads = 2;
  EXPECT_TRUE(scene.Plan().wants_thread);
  scene.now.has_thread = true;
  scene.pressure.threads = 1;
  EXPECT_FALSE(scene.Plan().wants_thread);
}

TEST(LimitPlanner, WritesNothingThatCouldBringTheKill) {
  EXPECT_TRUE(Scene(996).Plan().wants_snapshot);
  EXPECT_FALSE(Scene(998).Plan().wants_snapshot);
  Scene chosen(5000);
  chosen.pressure.kills = false;
  EXPECT_TRUE(chosen.Plan().wants_snapshot);
}

TEST(LimitPlanner, HoldsUpNoLeakThatIsSlowerThanItsSnapshots) {
  Scene scene(0);
  for (int used = 0; used < 1000; ++used) {
    const LimitPlan plan = scene.GrowTo(used);
    EXPECT_FALSE(plan.outruns_snapshot) << used;
    scene.now.is_writing = plan.wants_snapshot;
  }
}

TEST(LimitPlanner, StopsARunawayWhileThereIsRoomToFinishTheFile) {
  for (const uint64_t first : {800, 980, 991}) {
    Scene scene(first);
    scene.pressure.own = 0;
    scene.Plan();
    LimitPlan plan = scene.GrowTo(first);
    EXPECT_TRUE(plan.wants_snapshot);
    scene.now.is_writing = true;
    uint64_t used = first;
    while (!plan.outruns_snapshot && used < 1000) {
      plan = scene.GrowTo(used += plan.rise_bytes / kMiB + 1);
    }
    EXPECT_LE(used, (first + 1000) / 2);
  }
}

TEST(LimitPlanner, AStuckWriterSlowsNothingForLong) {
  Scene scene(790);
  scene.Plan();
  EXPECT_TRUE(scene.GrowTo(800).wants_snapshot);
  scene.now.is_writing = true;
  scene.GrowTo(920);
  EXPECT_TRUE(scene.Plan().outruns_snapshot);
  scene.now.age_millis += 2000;
  EXPECT_FALSE(scene.Plan().outruns_snapshot);
}

TEST(LimitPlanner, GivesUpASurveyOnlyIfNoFileWouldBeLeft) {
  for (const bool first_is_written : {false, true}) {
    Scene scene(790);
    scene.Plan();
    EXPECT_FALSE(scene.GrowTo(800).is_last_chance);
    scene.now.is_writing = !first_is_written;
    EXPECT_EQ(scene.GrowTo(985).is_last_chance, !first_is_written);
  }
}

TEST(LimitPlanner, AHugeBlockWaitsBeforeItIsTouched) {
  Scene scene(790);
  scene.Plan();
  scene.pressure.used = 810 * kMiB;
  scene.Reserve(150);
  EXPECT_TRUE(scene.Plan().outruns_snapshot);
}

TEST(LimitPlanner, UncertainMemoryDoesNotUseUpTheLevels) {
  Scene scene(100);
  scene.pressure.uncertain = 900 * kMiB;
  EXPECT_TRUE(scene.Plan().wants_snapshot);
  std::vector<int> taken;
  for (int used = 100; used < 995; ++used) {
    scene.pressure.used = used * kMiB;
    scene.pressure.uncertain = kLimit - scene.pressure.used;
    if (scene.Plan().wants_snapshot) taken.push_back(used);
  }
  EXPECT_EQ(taken, (std::vector{800, 900, 950, 975, 990}));
}

TEST(LimitPlanner, HoveringWhereThrottlingStartsWritesLittle) {
  Scene scene(900);
  int taken = 0;
  for (int i = 0; i < 100; ++i) {
    scene.pressure.kills = i % 2 != 0;
    scene.pressure.limit = scene.pressure.kills ? kLimit : 901 * kMiB;
    taken += scene.Plan().wants_snapshot;
  }
  EXPECT_EQ(taken, 2);
}

TEST(LimitPlanner, SparesASmallNewcomer) {
  Scene scene(900);
  scene.pressure.own = 20 * kMiB;
  EXPECT_FALSE(scene.Plan().wants_snapshot);
  scene.now.age_millis = 60'000;
  EXPECT_TRUE(scene.Plan().wants_snapshot);
}

TEST(LimitPlanner, PollsFastOnlyWhileUseMakesNewHighs) {
  Scene scene(790);
  scene.now.has_thread = true;
  EXPECT_LT(scene.Plan().thread_rest_millis, 5U);
  int checks = 0;
  for (; scene.now.age_millis < 60'000; ++checks) {
    scene.pressure.used = (785 + checks % 2 * 10) * kMiB;
    scene.now.age_millis += scene.Plan().thread_rest_millis;
  }
  EXPECT_LT(checks, 800);
}

}  // namespace

}  // namespace heldmem

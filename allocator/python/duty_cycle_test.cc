#include "allocator/python/duty_cycle.h"

#include <cstdint>
#include <random>
#include <utility>

#include "gtest/gtest.h"

namespace heldmem {
namespace {

// A program whose segments would each cost `cost` to watch, in `stages`, and
// earn `budget`.
struct Program {
  uint64_t cost, budget;
  int stages, segments;
};

struct Outcome {
  double share_counted;  // By the weights.
  double share_of_budget;
};

Outcome Simulate(const Program& program, uint64_t seed) {
  std::mt19937_64 random(seed);
  DutyCycle cycle;
  uint64_t cost = 0, budget = 0;
  double counted = 0, spent = 0;
  const auto progress = [&] {
    return DutyCycle::Progress{std::exchange(cost, 0), std::exchange(budget, 0),
                               random()};
  };
  for (int done = 0; done < program.segments;) {
    DutyCycle::Stage stage = cycle.NextSegment(progress());
    const int run = stage.segments;
    for (int i = 0; i < run * program.stages; ++i) {
      budget += program.budget / program.stages;
      if (!stage.is_watched) continue;
      EXPECT_EQ(run, 1);
      EXPECT_LE(stage.boost, stage.level);
      cost = program.cost / program.stages;
      spent += static_cast<double>(cost);
      counted += 1 << stage.level;
      if (i + 1 < program.stages) stage = cycle.NextStage(progress());
    }
    done += run;
  }
  return {counted / program.segments / program.stages,
          spent / program.segments / static_cast<double>(program.budget)};
}

TEST(DutyCycle, WatchesAllThatItCanAfford) {
  EXPECT_EQ(Simulate({900, 1000, 1, 20'000}, 1).share_counted, 1);
}

TEST(DutyCycle, WeightsMakeUpForWhatIsNotWatched) {
  for (const uint64_t cost : {1'500, 7'000, 40'000}) {
    const Outcome outcome = Simulate({cost, 1000, 2, 100'000}, cost);
    EXPECT_NEAR(outcome.share_counted, 1, 0.002) << cost;
    EXPECT_LT(outcome.share_of_budget, 1.05) << cost;
    EXPECT_GT(outcome.share_of_budget, 0.45) << cost;
  }
}

TEST(DutyCycle, GivesUpALongSegmentWithoutBias) {
  constexpr int kSeeds = 2000;
  double counted = 0, spent = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    const Outcome outcome = Simulate({8'000'000, 100'000, 40, 1}, seed);
    counted += outcome.share_counted / kSeeds;
    spent += outcome.share_of_budget / kSeeds;
  }
  EXPECT_NEAR(counted, 1, 0.08);
  EXPECT_LT(spent, 80 * 0.6);
}

TEST(DutyCycle, NeverWatchesForEver) {
  for (int seed = 0; seed < 20; ++seed) {
    EXPECT_LT(
        Simulate({3'000'000'000, 100'000'000, 5000, 1}, seed).share_of_budget,
        0.3);
  }
}

}  // namespace
}  // namespace heldmem

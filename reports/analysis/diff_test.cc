#include "reports/analysis/diff.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reports/snapshot/fixtures.h"
#include "reports/snapshot/merger.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

struct Held {
  std::vector<std::string> frames;
  uint64_t mib;
  uint64_t new_mib = 0;  // Born in the last second.
};

Snapshot Sampled(uint32_t pid, uint64_t seconds,
                 const std::vector<Held>& stacks) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.process.pid = pid;
  snapshot.uptime_nanos = seconds * 1'000'000'000;
  snapshot.sampling.interval = kMiB / 2;
  snapshot.mappings[0].load_bias = uint64_t{pid} << 20;
  for (const auto& [frames, mib, new_mib] : stacks) {
    Stack& stack = AddStack(snapshot, frames, mib * kMiB);
    stack.held.variance = static_cast<double>(mib * kMiB * kMiB) / 2;
    stack.cohorts = {{500, new_mib * kMiB, 1},
                     {9000, (mib - new_mib) * kMiB, 1}};
  }
  for (Location& location : snapshot.locations) {
    location.address = snapshot.mappings[0].load_bias + 16;
  }
  return snapshot;
}

std::string HeadlineOf(const Snapshot& before, const Snapshot& after) {
  Merger merger;
  merger.Become(before);
  const std::vector<Stack> before_stacks = merger.merged().stacks;
  merger.Become(after);
  return Headline(Compare(Summarize(before, ""), before_stacks, merger.merged(),
                          "", View::kHeld));
}

TEST(Diff, NeverSaysUnchangedAboveAnExactChange) {
  Snapshot before = Sampled(1, 10, {{{"table"}, 200}});
  Snapshot after = Sampled(2, 10, {{{"table"}, 235}});
  EXPECT_THAT(HeadlineOf(before, after), testing::HasSubstr("unchanged"));

  before.ledger.emplace().total = 200 * kMiB;
  after.ledger.emplace().total = 237 * kMiB;
  after.ledger->mappings = 37 * kMiB;
  EXPECT_THAT(
      HeadlineOf(before, after),
      testing::StartsWith(
          "Resident memory grew by 37 MiB, most of all in \"other mappings\""));

  before.allocator.arenas.emplace_back().in_use = 200 * kMiB;
  after.allocator.arenas.emplace_back().in_use = 237 * kMiB;
  EXPECT_THAT(
      HeadlineOf(before, after),
      testing::AllOf(testing::StartsWith("Memory in use grew by 37 MiB"),
                     testing::HasSubstr("likeliest is table")));
}

// "holder:MiB" for each standout.
std::vector<std::string> Findings(const Snapshot& before,
                                  const Snapshot& after) {
  Merger merger;
  merger.Become(before);
  const std::vector<Stack> before_stacks = merger.merged().stacks;
  merger.Become(after);
  std::vector<std::string> standouts;
  for (const StackChange& standout :
       Compare(Summarize(before, ""), before_stacks, merger.merged(), "",
               View::kHeld)
           .standouts) {
    standouts.push_back(standout.holder + ":" +
                        std::to_string(standout.change.delta() >> 20));
  }
  return standouts;
}

TEST(Diff, AStackThatWasLeftOutHasNotGrown) {
  Snapshot before = Sampled(1, 10, {{{"leak"}, 100}, {{"picked"}, 40}});
  before.stacks[1].held.variance = Real(35 * kMiB) * Real(40 * kMiB);
  const Snapshot after = Sampled(
      1, 11, {{{"leak"}, 200, 100}, {{"picked"}, 5}, {{"left_out"}, 30}});
  EXPECT_THAT(Findings(before, after), testing::SizeIs(3));
  before.sampling.lacks_small_stacks = true;
  before.sampling.interval = 40 * kMiB;
  EXPECT_THAT(Findings(before, after), testing::ElementsAre("leak:100"));
}

TEST(Diff, LeavesOutSamplingErrorAcrossRestarts) {
  EXPECT_THAT(
      Findings(
          Sampled(1, 10, {{{"table"}, 200}, {{"gone"}, 30}, {{"leak"}, 10}}),
          Sampled(2, 10, {{{"leak"}, 90}, {{"table"}, 220}, {{"rare"}, 1}})),
      testing::ElementsAre("leak:80", "gone:-30"));
}

TEST(Diff, IsSharperWithinOneProcess) {
  const Snapshot before = Sampled(1, 10, {{{"table"}, 200}, {{"cache"}, 200}});
  EXPECT_THAT(
      Findings(before,
               Sampled(1, 11, {{{"table"}, 220, 20}, {{"cache"}, 220, 220}})),
      testing::ElementsAre("table:20"));
}

TEST(Diff, FindsGrowthThatIsSpreadOverManyCallers) {
  std::vector<Held> spread;
  spread.reserve(40);
  for (int i = 0; i < 40; ++i) {
    spread.push_back({{"parse", std::to_string(i)}, 1});
  }
  EXPECT_THAT(Findings(Sampled(1, 10, {}), Sampled(2, 10, spread)),
              testing::ElementsAre("parse:40"));
}

TEST(Merger, SumsInstancesByStackWhateverTheirAddresses) {
  Merger merger;
  for (uint32_t pid = 1; pid <= 50; ++pid) {
    merger.Add(Sampled(pid, 10, {{{"a", "main"}, 2}, {{"b", "main"}, pid}}));
  }
  merger.FinishSum();
  const Snapshot& sum = merger.merged();
  EXPECT_EQ(sum.process.instances, 50);
  EXPECT_EQ(sum.locations.size(), 3);
  ASSERT_EQ(sum.stacks.size(), 2);
  EXPECT_EQ(sum.stacks[0].held.bytes, 100 * kMiB);
  EXPECT_EQ(sum.stacks[1].held.bytes, 1275 * kMiB);
  EXPECT_EQ(sum.stacks[1].cohorts.size(), 2);
}

TEST(Outliers, NeedToStandOutFromTheSpreadOfTheOthers) {
  const auto outliers_among = [](const std::vector<uint64_t>& sizes) {
    std::vector<SnapshotSummary> instances;
    for (const uint64_t mib : sizes) {
      instances.emplace_back().holders["site"].bytes = mib * kMiB;
    }
    std::vector<uint64_t> found;
    for (const Outlier& outlier : FindOutliers(instances)) {
      found.push_back(outlier.bytes / kMiB);
    }
    return found;
  };
  EXPECT_THAT(outliers_among({50, 52, 200, 49, 51}), testing::ElementsAre(200));
  EXPECT_THAT(outliers_among({50, 200}), testing::ElementsAre(200));
  EXPECT_THAT(outliers_among({50, 52, 60, 49}), testing::IsEmpty());
  EXPECT_THAT(outliers_among({20, 40, 60, 80, 100, 120}), testing::IsEmpty());
}

}  // namespace

}  // namespace heldmem::reports

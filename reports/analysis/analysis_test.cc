#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "reports/analysis/interval.h"
#include "reports/analysis/profile.h"
#include "reports/analysis/sites.h"
#include "reports/snapshot/fixtures.h"

namespace heldmem::reports {
namespace {

using ::testing::ElementsAre;

constexpr uint64_t kInterval = 512 << 10;

struct Blocks {
  uint64_t size;
  int count;
};

// The share of simulated runs over `heap` whose interval holds the truth.
double Coverage(const std::vector<Blocks>& heap) {
  constexpr int kRuns = 20'000;
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed)
  int covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    Tally tally;
    uint64_t truth = 0;
    for (const Blocks& blocks : heap) {
      const auto size = static_cast<double>(blocks.size);
      const double chance = -std::expm1(-size / kInterval);
      const int samples =
          std::binomial_distribution<>(blocks.count, chance)(random);
      const double weight = size / chance;
      truth += blocks.size * blocks.count;
      tally.bytes += std::llround(samples * weight);
      tally.variance += samples * weight * weight * (1 - chance);
      tally.observed_bytes += samples * blocks.size;
    }
    const Estimate estimate = EstimateBytes(tally, kInterval);
    covered += estimate.low <= truth && truth <= estimate.high;
  }
  return static_cast<double>(covered) / kRuns;
}

TEST(Interval, CoversAbout95PercentWithManySamples) {
  const std::vector<std::vector<Blocks>> heaps = {
      {{32, 500'000}},
      {{32, 20'000'000}},
      {{kInterval, 400}},
      {{3 * kInterval, 2000}},
      {{64, 400'000}, {kInterval, 50}, {40 * kInterval, 5}}};
  for (size_t i = 0; i < heaps.size(); ++i) {
    EXPECT_NEAR(Coverage(heaps[i]), 0.955, 0.015) << "heap " << i;
  }
}

TEST(Interval, CoversWithFewSamples) {
  for (const uint64_t size : {uint64_t{32}, kInterval / 8, kInterval}) {
    for (uint64_t total = kInterval / 8; total <= 16 * kInterval;
         total += total / 4) {
      if (total < size) continue;
      const double coverage =
          Coverage({{size, static_cast<int>(total / size)}});
      EXPECT_GE(coverage, 0.94) << total << " bytes in blocks of " << size;
    }
  }
}

TEST(Interval, AllowsForSmallBlocksUnseenBesideAHugeOne) {
  EXPECT_GE(Coverage({{40 * kInterval, 1}, {32, 16'000}}), 0.94);
  constexpr uint64_t kHuge = uint64_t{5} << 30;
  const Estimate estimate = EstimateBytes({1, kHuge, 0, kHuge}, kInterval);
  EXPECT_EQ(estimate.low, kHuge);
  EXPECT_EQ(estimate.high, kHuge + 2'014'105);  // 1.96^2 intervals.
}

TEST(Interval, IsAPointWhenEveryBlockIsRecorded) {
  const Estimate estimate = EstimateBytes({3, 1000, 0, 1000}, 0);
  EXPECT_EQ(estimate.low, 1000);
  EXPECT_EQ(estimate.high, 1000);
}

TEST(Profile, MergesStacksThatReadTheSame) {
  Snapshot snapshot = EmptySnapshot();
  AddStack(snapshot, {"g", "main"}, 40);
  AddStack(snapshot, {"f@a.c:1", "main"}, 20).held.variance = 3;
  AddStack(snapshot, {"f@a.c:2", "main"}, 30).held.variance = 4;
  AddStack(snapshot, {"freed", "main"}, 99).held = {};

  const Profile held = BuildProfile(snapshot, View::kHeld);
  EXPECT_EQ(held.total.bytes, 90);
  EXPECT_EQ(MergeTraces(held, MergeBy::kNameAndLine).size(), 3);
  const std::vector<MergedTrace> merged = MergeTraces(held, MergeBy::kName);
  ASSERT_EQ(merged.size(), 2);
  EXPECT_EQ(merged[0].tally, (Tally{2, 50, 7, 50}));
  EXPECT_EQ(held.frames[merged[0].frames->front()].line, 2);
  EXPECT_EQ(BuildProfile(snapshot, View::kAllocated).traces.size(), 4);
}

// Each site as "callee/name < callers".
std::vector<std::string> Rows(const Snapshot& snapshot) {
  std::vector<std::string> rows;
  const Profile profile = BuildProfile(snapshot, View::kHeld);
  for (const Site& site :
       FindSites(profile, FindJvmPurposes(profile, snapshot.process.jvm), 9)
           .top) {
    std::string& row = rows.emplace_back(site.callee + "/" + site.name);
    for (const std::string& caller : site.path.callers) row += " < " + caller;
  }
  return rows;
}

TEST(Sites, SeeThroughPlumbing) {
  Snapshot snapshot = EmptySnapshot();
  AddStack(snapshot,
           {"operator new", "std::allocator<int>::allocate",
            "std::vector<int>::push_back", "Cache<int>::Add", "std::invoke<F>",
            "main", "libc.so.6+0x1", "__libc_start_main", "demo+0x2"},
           60);
  AddStack(snapshot,
           {"libz.so+0x1", "libz.so+0x2", "inflate", "libzip.so+0x3",
            "libzip.so+0x4", "Read", "Read", "Read", "start_thread"},
           50);
  AddStack(snapshot, {"ztrymalloc_usable", "zmalloc", "createObject"}, 40);
  AddStack(snapshot, {"grow_with_realloc", "main"}, 30);
  AddStack(snapshot, {"demo+0x5", "demo+0x6", "libc.so.6+0x1"}, 20);
  AddStack(snapshot, {}, 10);
  EXPECT_THAT(Rows(snapshot),
              ElementsAre("std::vector::push_back/Cache::Add < main",
                          "libz.so+0x1/inflate < [libzip.so] < Read",
                          "zmalloc/createObject", "/grow_with_realloc < main",
                          "/demo+0x5 < demo+0x6", "/[no stack]"));
}

TEST(Sites, OneSiteReachedManyWaysIsOneRow) {
  Snapshot snapshot = EmptySnapshot();
  AddStack(snapshot, {"make@a.c:1", "get", "left", "main"}, 30);
  AddStack(snapshot, {"make@a.c:1", "get", "right", "main"}, 65);
  AddStack(snapshot, {"make@a.c:1", "rare", "main"}, 5);
  AddStack(snapshot, {"make@a.c:9", "main"}, 7);
  const Profile profile = BuildProfile(snapshot, View::kHeld);
  const Sites sites =
      FindSites(profile, FindJvmPurposes(profile, snapshot.process.jvm), 1);
  EXPECT_EQ(sites.other_count, 1);
  EXPECT_EQ(sites.others.bytes, 7);
  const Site& site = sites.top.at(0);
  EXPECT_EQ(site.tally.bytes, 100);
  EXPECT_THAT(site.path.callers, ElementsAre("get"));
  ASSERT_EQ(site.branches.size(), 2);
  EXPECT_EQ(site.branches[0].bytes, 65);
  EXPECT_THAT(site.branches[0].callers, ElementsAre("right", "main"));
}

}  // namespace
}  // namespace heldmem::reports

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "reports/analysis/exact_total.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/profile.h"
#include "reports/analysis/sites.h"
#include "reports/snapshot/fixtures.h"
#include "util/numbers.h"
#include "util/text.h"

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
                          "libzip.so+0x3/Read", "zmalloc/createObject",
                          "/grow_with_realloc < main", "/demo+0x5 < demo+0x6",
                          "/[no stack]"));
}

// Frames are joined by '|'. Libraries are in /lib, unless `folder` is given.
std::string RowOfStack(const std::string& stack, const Naming& naming = {},
                       const std::string& folder = "",
                       bool opened_later = false) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.naming = naming;
  const std::vector<std::string_view> frames = Split(stack, "|");
  AddStack(snapshot, {frames.begin(), frames.end()}, 100);
  for (Mapping& mapping : std::span(snapshot.mappings).subspan(1)) {
    mapping.path = snapshot.strings.Intern(
        folder + std::string(snapshot.strings[mapping.path]));
    mapping.opened_later = opened_later;
  }
  return Rows(snapshot).at(0);
}

TEST(Sites, AreTheProgramsCallsIntoLibraries) {
  for (const auto& [stack, row] :
       std::vector<std::pair<std::string, std::string>>{
           {"libsqlite3.so!sqlite3VdbeCreate|libsqlite3.so+0x1|libsqlite3.so!"
            "sqlite3_prepare_v2|find_user|main",
            "sqlite3_prepare_v2/find_user < main"},
           {"libc.so.6!getdelim|main", "getdelim/main"},
           {"libodd.so!grow|libodd.so!odd_add|libouter.so!outer_new|handle|"
            "main",
            "outer_new/handle < main"},
           {"libc.so.6!fopen|on_read|libuv.so!uv_run|main",
            "fopen/on_read < uv_run < main"},
           // Compiled into the program.
           {"sqlite3MemMalloc|growOpArray|sqlite3VdbeAddOp3|yy_reduce|sqlite3_"
            "prepare_v2|find_user@a.c:1|sqlite3_exec|main",
            "sqlite3_prepare_v2/find_user < sqlite3_exec < main"},
           {"grow@/src/third_party/map.c:1|put@/src/third_party/map.c:2|add@/"
            "src/a.c:3",
            "put/add"},
           // The caller has no name, or is nobody's.
           {"libodd.so!grow|libodd.so!odd_add|demo+0x1",
            "grow/odd_add < [demo]"},
           {"libodd.so!grow|libodd.so!odd_add|libruby.so.3!vm_call|main",
            "grow/odd_add < vm_call < main"},
           {"libruby.so.3!ary_grow|libruby.so.3!vm_exec|eval|main",
            "/ary_grow < vm_exec < eval < main"},
           {"libc.so.6!getdelim|libodd.so!read|libodd.so!worker|start_thread",
            "getdelim/read < worker"},
           // The executable is only a launcher.
           {"libc.so.6!getdelim|libapp.so!read|libapp.so!AppMain|launch|main",
            "getdelim/read < AppMain < launch < main"}}) {
    EXPECT_EQ(RowOfStack(stack), row);
  }
}

TEST(Sites, AreInTheProgramsOwnLibrariesAndPlugins) {
  const std::string inside = "libapp.so!keep|libapp.so!handle|";
  EXPECT_EQ(RowOfStack(inside + "main", {}, "/opt"), "/keep < handle < main");
  EXPECT_EQ(RowOfStack(inside + "use|main", {}, "/opt"), "handle/use < main");
  EXPECT_EQ(RowOfStack(inside + "use|main", {}, "/opt", true),
            "/keep < handle < use < main");
  EXPECT_EQ(RowOfStack(inside + "use|main", {}, "", true), "handle/use < main");
}

TEST(Sites, ObeyOwnAndSkip) {
  const std::string stack =
      "libodd.so!xmalloc|libodd.so!odd::Grow<int>@/src/odd/"
      "a.cc:1|libodd.so!odd_add|use|main";
  for (const char* prefix : {"odd::", "libodd", "/lib/libodd.so", "src/odd"}) {
    EXPECT_EQ(RowOfStack(stack, {{prefix}, {}}),
              "xmalloc/odd::Grow < odd_add < use < main")
        << prefix;
  }
  EXPECT_THAT(RowOfStack(stack, {{"xmalloc"}, {}}),
              testing::StartsWith("/xmalloc"));
  EXPECT_EQ(RowOfStack(stack, {{"absent"}, {}}), "odd_add/use < main");
  EXPECT_EQ(RowOfStack(stack, {{}, {"us"}}), "odd_add/use < main");
  EXPECT_EQ(RowOfStack(stack, {{}, {"us*"}}), "use/main");
  EXPECT_EQ(RowOfStack(stack, {{"libodd"}, {"odd::Grow"}}),
            "odd::Grow/odd_add < use < main");
  EXPECT_EQ(RowOfStack("java!a.Pool.take|java!a.B.c", {{}, {"Pool.take"}}),
            "Pool.take/B.c");
}

// The first row, where each of `sizes` is that of another caller of `inside`.
std::string RowThrough(const std::vector<std::string>& inside,
                       const std::vector<uint64_t>& sizes,
                       bool all_pile_up = false) {
  Snapshot snapshot = EmptySnapshot();
  for (const uint64_t size : sizes) {
    std::vector<std::string> frames = inside;
    frames.push_back("caller" + std::to_string(snapshot.stacks.size()));
    Stack& stack = AddStack(snapshot, frames, size);
    if (!all_pile_up) continue;
    stack.allocated = stack.held;
    stack.cohorts = {{10, size / 2, 5}, {UptimeMillis(snapshot), size / 2, 5}};
  }
  return Rows(snapshot).at(0);
}

TEST(Sites, KnowAWrapperByItsSizes) {
  EXPECT_EQ(RowThrough({"grab"}, {4000, 300, 20}), "grab/caller0");
  EXPECT_EQ(RowThrough({"try_hard", "grab"}, {4000, 300, 20}), "grab/caller0");
  EXPECT_EQ(RowThrough({"xmalloc", "grab"}, {4000, 300, 20}), "grab/caller0");
  EXPECT_EQ(RowThrough({"pool_alloc"}, {4000, 20}), "pool_alloc/caller0");
  EXPECT_EQ(RowThrough({"log"}, {4000, 4000, 4000, 4100}), "/log");
  EXPECT_EQ(RowThrough({"log"}, {4000, 3000, 20}), "/log");
  EXPECT_EQ(RowThrough({"strdup", "log"}, {40, 300, 1000}), "strdup/log");
  EXPECT_EQ(RowThrough({"std::vector::resize", "log"}, {40, 300, 1000}),
            "std::vector::resize/log");
  EXPECT_EQ(RowThrough({"cache_put"}, {40, 300, 1000}, true), "/cache_put");
}

TEST(Sites, GetNoHintFromOneSample) {
  const auto hint_with = [](uint64_t samples) {
    Snapshot snapshot = EmptySnapshot();
    Stack& stack =
        AddStack(snapshot, {"deflateInit2_", "pack"}, samples * kInterval);
    stack.held.observed_bytes = samples * 64;
    stack.cohorts = {{10, stack.held.bytes, samples}};
    const Profile profile = BuildProfile(snapshot, View::kHeld);
    return FindSites(profile, FindJvmPurposes(profile, Jvm::kNoJvm), 1)
        .top.at(0)
        .hint.kind;
  };
  EXPECT_EQ(hint_with(1), "");
  EXPECT_EQ(hint_with(3), "zlib");
}

// Stacks of 1,000-byte blocks, beside what malloc counts and has resident.
Snapshot CountedAs(const std::vector<uint64_t>& held, uint64_t counted,
                   uint64_t resident) {
  Snapshot snapshot = EmptySnapshot();
  snapshot.sampling.interval = kInterval;
  for (const uint64_t mib : held) {
    const uint64_t bytes = mib * kMiB;
    AddStack(snapshot, {"f"}, 0).held = {bytes / 1000, bytes,
                                         Real(bytes * kInterval), bytes / 500};
  }
  snapshot.allocator.arenas.emplace_back().in_use = counted * kMiB;
  snapshot.ledger.emplace().malloc_in_use = resident * kMiB;
  return snapshot;
}

TEST(ExactTotal, BoundsTheInterval) {
  const auto high = [](const Snapshot& snapshot) {
    return EstimateIn(snapshot, View::kHeld, snapshot.stacks[0].held).high /
           kMiB;
  };
  EXPECT_EQ(high(CountedAs({100}, 200, 0)), 114);
  EXPECT_EQ(high(CountedAs({100}, 103, 0)), 103);
  EXPECT_EQ(high(CountedAs({100}, 95, 0)), 100);
  Snapshot thinned = CountedAs({20, 50}, 70, 0);
  thinned.stacks[0].held.coarsest_interval = 32 * kMiB;
  EXPECT_EQ(high(thinned), 35);
  thinned.allocator.has_guest = true;
  EXPECT_GT(high(thinned), 100);
}

TEST(ExactTotal, SaysWhyTheRowsDiffer) {
  const auto line = [](uint64_t held, uint64_t counted, uint64_t resident) {
    return Explain(Reconcile(CountedAs({held}, counted, resident)).value());
  };
  EXPECT_EQ(line(118, 119, 119), "");
  EXPECT_EQ(line(109, 119, 119),
            "From 109 MiB held to 119 MiB in use: +9.1 MiB sampling error.");
  EXPECT_EQ(line(500, 504, 104),
            "From 500 MiB held to 104 MiB in use: -400 MiB untouched.");
  EXPECT_THAT(line(50, 119, 119),
              testing::HasSubstr("+69 MiB in thread caches"));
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

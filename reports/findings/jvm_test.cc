// The findings on made-up JVMs that have run for hours. tests/java has real
// ones.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>

#include "reports/findings/report.h"
#include "reports/snapshot/fixtures.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

using ::testing::Each;
using ::testing::Field;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

// It has touched all of a heap of 1 GiB, and has 200 MiB beside that.
class OldJvm : public testing::Test {
 protected:
  static constexpr uint64_t kPoints = 60, kMillis = 600'000;
  static constexpr uint64_t kHeap = 1024 * kMiB, kRest = 200 * kMiB;

  OldJvm() {
    snapshot_.uptime_nanos = kPoints * kMillis * 1'000'000;
    snapshot_.process.jvm = Jvm::kHotspot;
    snapshot_.jvm_flags = {.collector = JvmCollector::kG1,
                           .max_heap = kHeap,
                           .max_code_cache = 240 * kMiB};
    AddStack(snapshot_, {"table"}, kRest);
    AddStack(snapshot_, {"libjvm.so!Universe::reserve_heap"}, 0).reserved = {
        .bytes = kHeap};
    snapshot_.ledger = {
        .total = kHeap + kRest, .malloc_in_use = kRest, .mappings = kHeap};
    for (uint64_t i = 1; i <= kPoints; ++i) {
      snapshot_.timeline.push_back(
          {.uptime_millis = i * kMillis,
           .anonymous = kHeap + kRest,
           .held = kRest,
           .jvm = JvmCounters{.collections = static_cast<uint32_t>(i),
                              .last_collection_millis = i * kMillis}});
    }
  }

  // Old garbage adds 30 MiB at each point, until a whole collection leaves
  // `trough` of its number.
  void Collect(uint64_t every,
               const std::function<uint64_t(uint64_t)>& trough) {
    for (uint64_t i = every; i < kPoints; ++i) {
      const uint64_t left = trough(i / every) * kMiB;
      snapshot_.timeline[i].jvm = {
          .collections = static_cast<uint32_t>(i),
          .last_whole_collection_millis = (i - i % every + 1) * kMillis,
          .heap_after_collection = left + i % every * 30 * kMiB,
          .heap_after_whole_collection = left};
    }
  }

  void MakeBuffers(uint64_t oldest_millis) {
    constexpr uint64_t kCohorts = 50, kBytes = 4 * kMiB;
    Stack& stack =
        AddStack(snapshot_,
                 {"java!java.nio.DirectByteBuffer.<init>", "java!a.Reply.send"},
                 kCohorts * kBytes);
    for (uint64_t i = 1; i <= kCohorts; ++i) {
      stack.cohorts.push_back({oldest_millis * i / kCohorts, kBytes, 8});
    }
    for (TimelinePoint& point : snapshot_.timeline) {
      const uint64_t age = kPoints * kMillis - point.uptime_millis;
      if (age >= oldest_millis) continue;
      point.held += kCohorts * kBytes * (oldest_millis - age) / oldest_millis;
    }
  }

  void SetLastCounters(const JvmCounters& counters) {
    snapshot_.timeline.back().jvm = counters;
  }

  Finding Verdict() const { return Analyze(snapshot_).verdict; }

  Snapshot snapshot_ = EmptySnapshot();
};

TEST_F(OldJvm, IsSteadyIfItsHeapFits) {
  snapshot_.process.limit_bytes = 2048 * kMiB;
  EXPECT_EQ(Verdict().kind, VerdictKind::kSteady);
  EXPECT_THAT(Analyze(snapshot_).warnings, IsEmpty());
}

TEST_F(OldJvm, TheViewsOfAHeapThatIsBeingTouchedAreNoLeak) {
  snapshot_.jvm_flags.emplace().collector = JvmCollector::kZgc;
  snapshot_.ledger = {.total = kHeap + kRest,
                      .malloc_in_use = kRest,
                      .mappings = kHeap,
                      .mapped_again = 2 * kHeap};
  for (uint64_t i = 0; i < kPoints; ++i) {
    snapshot_.timeline[i].anonymous = kRest;
    snapshot_.timeline[i].shared = 3 * kHeap * (i + 1) / kPoints;
  }
  EXPECT_THAT(Analyze(snapshot_).findings,
              Each(Field(&Finding::cause, Not(Cause::kUnattributed))));
  EXPECT_NE(Verdict().kind, VerdictKind::kSteady);
}

TEST_F(OldJvm, GetsAdviceThatFitsAnyLimit) {
  snapshot_.jvm_flags = {.max_heap = 64 * kHeap, .initial_heap = 64 * kHeap};
  for (uint64_t limit = 1300 * kMiB; limit < 64 * kHeap; limit += limit / 3) {
    snapshot_.process.limit_bytes = limit;
    const Analysis analysis = Analyze(snapshot_);
    const JvmBudget budget = analysis.budget.value_or(JvmBudget());
    const uint64_t heap = budget.HeapThatFits().value_or(0);
    EXPECT_EQ(analysis.verdict.cause, Cause::kJavaHeap);
    EXPECT_THAT(analysis.verdict.next_step,
                HasSubstr("-Xms" + std::to_string(heap / kMiB) + "m -Xmx"));
    EXPECT_LT(budget.NeedWith(heap), limit / 20 * 19);
    EXPECT_GT(budget.NeedWith(heap), limit / 20 * 17);

    snapshot_.process.limit_bytes = budget.LimitThatFits();
    EXPECT_THAT(Analyze(snapshot_).findings, IsEmpty());
  }
}

TEST_F(OldJvm, ASawtoothOfOldGarbageIsSteady) {
  for (const uint64_t every : {4, 9, 14}) {
    Collect(every, [](uint64_t n) { return 300 + n % 2 * 10; });
    EXPECT_THAT(Analyze(snapshot_).findings, IsEmpty()) << every;
  }
}

TEST_F(OldJvm, TroughsThatRiseCallForAHeapDump) {
  for (const uint64_t every : {14, 9, 4}) {
    Collect(every, [&](uint64_t n) { return 100 + n * every * 6; });
    EXPECT_EQ(Verdict().cause, Cause::kJavaHeap) << every;
    EXPECT_THAT(Verdict().next_step, HasSubstr("heap dump"));
  }
}

TEST_F(OldJvm, ASmallDipDoesNotHideTroughsThatRise) {
  Collect(9, [](uint64_t n) { return n == 2 ? 158 : 100 + n * 60; });
  EXPECT_EQ(Verdict().cause, Cause::kJavaHeap);
}

TEST_F(OldJvm, ACollectionThatIsUnderWayIsNoTrough) {
  Collect(14, [](uint64_t n) { return 100 + n * 100; });
  for (uint64_t i = 27; i < kPoints; i += 14) {
    // The first pause of the next one, and what the last one left.
    JvmCounters& jvm = snapshot_.timeline[i].jvm.emplace(
        snapshot_.timeline[i - 13].jvm.value_or(JvmCounters()));
    jvm.collections = i + 1;
    jvm.last_whole_collection_millis = (i + 1) * kMillis;
  }
  EXPECT_EQ(Verdict().cause, Cause::kJavaHeap);
  // The run ends at such a point.
  snapshot_.timeline.resize(56);
  snapshot_.uptime_nanos = 56 * kMillis * 1'000'000;
  EXPECT_EQ(Verdict().cause, Cause::kJavaHeap);
}

TEST_F(OldJvm, AHeapThatHasStoppedFillingNeedsNoDump) {
  Collect(8, [](uint64_t n) { return 100 + std::min<uint64_t>(n, 4) * 60; });
  EXPECT_NE(Verdict().cause, Cause::kJavaHeap);
}

TEST_F(OldJvm, OneHigherTroughIsNoAllClear) {
  Collect(25, [](uint64_t n) { return 100 + n * 200; });
  EXPECT_NE(Verdict().kind, VerdictKind::kSteady);
}

TEST_F(OldJvm, BuffersAreALeakOnlyIfTheyOutliveACollection) {
  MakeBuffers(30 * kMillis);
  SetLastCounters({.collections = 9, .last_collection_millis = 30 * kMillis});
  EXPECT_EQ(Verdict().cause, Cause::kAwaitingGc);
  EXPECT_EQ(Verdict().name, "Reply.send");

  SetLastCounters({.collections = 9, .last_collection_millis = 45 * kMillis});
  EXPECT_EQ(Verdict().cause, Cause::kMalloc);
  EXPECT_THAT(Verdict().evidence, HasSubstr("GC.run"));

  SetLastCounters({.collections = 9,
                   .last_collection_millis = 59 * kMillis,
                   .last_whole_collection_millis = 59 * kMillis});
  EXPECT_EQ(Verdict().cause, Cause::kMalloc);
  EXPECT_THAT(Verdict().evidence, Not(HasSubstr("GC.run")));
}

TEST_F(OldJvm, ACodeCacheThatMadeRoomLongAgoIsNotFull) {
  for (TimelinePoint& point : snapshot_.timeline) {
    point.jvm = {.code_cache_used = 100 * kMiB, .code_cache_overflows = 1};
  }
  EXPECT_EQ(Verdict().kind, VerdictKind::kSteady);
  SetLastCounters({.code_cache_used = 100 * kMiB, .code_cache_overflows = 2});
  EXPECT_EQ(Verdict().cause, Cause::kCodeCache);
}

}  // namespace
}  // namespace heldmem::reports

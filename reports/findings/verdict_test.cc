#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "reports/analysis/ledger_rows.h"
#include "reports/findings/report.h"
#include "reports/snapshot/fixtures.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// 100 MiB in use, and `mib` more in `part`.
Snapshot With(uint64_t Ledger::* part, uint64_t mib) {
  Snapshot snapshot = EmptySnapshot();
  AddStack(snapshot, {"table"}, 100 * kMiB);
  Ledger ledger;
  ledger.malloc_in_use = 100 * kMiB;
  ledger.*part += mib * kMiB;
  ledger.total = SumOfParts(ledger);
  ledger.reclaimable = ledger.malloc_free;
  snapshot.ledger = ledger;
  return snapshot;
}

Finding VerdictOf(const Snapshot& snapshot) {
  return Analyze(snapshot).verdict;
}

TEST(Verdict, FollowsTheLargestPart) {
  EXPECT_EQ(VerdictOf(With(&Ledger::malloc_free, 20)).kind,
            VerdictKind::kSteady);
  EXPECT_EQ(VerdictOf(With(&Ledger::malloc_free, 300)).kind,
            VerdictKind::kRetention);
  EXPECT_EQ(VerdictOf(With(&Ledger::mappings, 300)).kind,
            VerdictKind::kOutsideMalloc);
  EXPECT_EQ(VerdictOf(With(&Ledger::stacks, 300)).kind,
            VerdictKind::kOutsideMalloc);
  EXPECT_EQ(VerdictOf(With(&Ledger::files, 300)).kind, VerdictKind::kPageCache);
  EXPECT_EQ(VerdictOf(With(&Ledger::unexplained, 300)).kind,
            VerdictKind::kUnknown);
}

TEST(Verdict, IsUnknownWhileMemoryHasOnlyJustGrown) {
  Snapshot snapshot = With(&Ledger::files, 1);
  snapshot.stacks[0].cohorts = {{1000, 100 * kMiB, 1}};
  EXPECT_THAT(VerdictOf(snapshot).text,
              HasSubstr("No verdict: 100 MiB is new"));
}

TEST(Verdict, AdviceFitsTheAllocator) {
  Snapshot snapshot = With(&Ledger::malloc_free, 300);
  const auto step = [&] { return VerdictOf(snapshot).next_step; };
  snapshot.allocator.arenas.emplace_back().free = 300 * kMiB;
  EXPECT_THAT(step(), HasSubstr("`heldmem trim 42` would return 300 MiB"));
  EXPECT_THAT(step(), Not(HasSubstr("MALLOC_ARENA_MAX")));
  snapshot.allocator.arenas.resize(8, snapshot.allocator.arenas[0]);
  snapshot.allocator.in_force = {"mmap_threshold=4194304"};
  EXPECT_THAT(step(), HasSubstr("MALLOC_ARENA_MAX"));

  Stack& upload = AddStack(snapshot, {"upload"}, 0);
  upload.allocated = {.objects = 150, .bytes = 300 * kMiB};
  upload.growth.bytes = 300 * kMiB;
  EXPECT_THAT(step(), HasSubstr("MALLOC_MMAP_THRESHOLD_"));
  EXPECT_THAT(step(), Not(HasSubstr("MALLOC_ARENA_MAX")));
  EXPECT_EQ(VerdictOf(snapshot).name, "upload");
  snapshot.allocator.in_force = {"mmap_threshold=131072", "arena_max=2",
                                 "trim_every_ms=60000"};
  EXPECT_THAT(step(), Not(HasSubstr("=")));

  snapshot.allocator.name = "jemalloc";
  EXPECT_THAT(step(), HasSubstr("background_thread:true"));
  snapshot.allocator.in_force = {"background_thread=1"};
  EXPECT_THAT(step(), Not(HasSubstr("background_thread")));

  Ledger pinned = snapshot.ledger.value_or(Ledger());
  pinned.reclaimable = 0;
  snapshot.ledger = pinned;
  EXPECT_THAT(step(), HasSubstr("--view pinned"));
  EXPECT_THAT(step(), Not(HasSubstr("trim")));
}

TEST(Verdict, BlamesTheCgroupsFilesOnlyIfItIsTheProgramsOwn) {
  Snapshot snapshot = With(&Ledger::files, 1);
  const auto kind_with = [&](std::optional<uint64_t> limit, uint64_t anonymous,
                             uint64_t Cgroup::* part) {
    Cgroup cgroup;
    cgroup.limit = limit;
    cgroup.anonymous = anonymous * kMiB;
    cgroup.*part = 3000 * kMiB;
    cgroup.usage = cgroup.anonymous + cgroup.*part;
    snapshot.cgroup = cgroup;
    return VerdictOf(snapshot).kind;
  };
  EXPECT_EQ(kind_with(4096 * kMiB, 100, &Cgroup::page_cache),
            VerdictKind::kPageCache);
  EXPECT_EQ(kind_with(4096 * kMiB, 100, &Cgroup::tmpfs),
            VerdictKind::kOutsideMalloc);
  EXPECT_EQ(kind_with(4096 * kMiB, 1000, &Cgroup::page_cache),
            VerdictKind::kSteady);
  EXPECT_EQ(kind_with(std::nullopt, 100, &Cgroup::page_cache),
            VerdictKind::kSteady);
}

TEST(Verdict, AJavaHeapIsNoFinding) {
  Snapshot snapshot = With(&Ledger::mappings, 900);
  snapshot.process.jvm = Jvm::kHotspot;
  Stack& heap = AddStack(
      snapshot,
      {"libjvm.so!os::reserve_memory", "libjvm.so!Universe::reserve_heap"}, 0);
  heap.reserved.bytes = heap.mapped.bytes = 890 * kMiB;
  const Analysis analysis = Analyze(snapshot);
  EXPECT_EQ(analysis.verdict.kind, VerdictKind::kSteady);

  uint64_t total = 0;
  for (const LedgerRow& row :
       LedgerRows(snapshot.ledger, analysis.jvm_memory)) {
    total += row.bytes;
    EXPECT_EQ(row.key == "java_heap", row.bytes == 890 * kMiB);
  }
  EXPECT_EQ(total, 1000 * kMiB);
}

}  // namespace

}  // namespace heldmem::reports

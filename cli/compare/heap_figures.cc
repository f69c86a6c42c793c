#include <cmath>

#include "cli/compare/snapshots.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/interval.h"
#include "reports/findings/report.h"
#include "reports/symbols/symbolize.h"

namespace heldmem::cli {
namespace {

// A leak is known by survivors of every age, and stops with the load. So judge
// the blocks that outlived the idling as of when it began.
void Rewind(reports::Snapshot& snapshot, uint64_t millis) {
  if (millis >= reports::UptimeMillis(snapshot)) return;
  snapshot.uptime_nanos -= millis * 1'000'000;
  for (reports::Stack& stack : snapshot.stacks) {
    for (reports::Cohort& cohort : stack.cohorts) {
      cohort.age_millis -= std::min(cohort.age_millis, millis);
    }
  }
}

std::string LeakIn(const reports::Snapshot& snapshot) {
  const reports::Finding verdict = reports::Analyze(snapshot).verdict;
  return verdict.kind == reports::VerdictKind::kLeak ? verdict.text : "";
}

}  // namespace

void HeapTotals::Add(const reports::Snapshot& snapshot) {
  if (!snapshot.allocator.shadowed_by.empty()) return;
  empty_ = false;
  const reports::Estimate held =
      reports::EstimateIn(snapshot, reports::View::kHeld,
                          reports::TotalOf(snapshot, reports::View::kHeld));
  held_ += static_cast<double>(held.bytes);
  squared_margin_ += std::pow(static_cast<double>(held.high - held.low) / 2, 2);
  if (snapshot.ledger) {
    malloc_.malloc_in_use += snapshot.ledger->malloc_in_use;
    malloc_.malloc_free += snapshot.ledger->malloc_free;
  }
}

void HeapTotals::WriteTo(Run& run) const {
  if (empty_) return;
  run.figures[Figure::kHeld] = held_;
  run.figures[Figure::kHeldMargin] = std::sqrt(squared_margin_);
  if (reports::SumOfParts(malloc_) > 0) {
    run.figures[Figure::kFragmentation] = reports::Fragmentation(malloc_);
  }
}

void ReadMainProcess(reports::Snapshot& snapshot, const std::string& path,
                     uint64_t idle_millis, Run& run) {
  const reports::AllocatorInfo& allocator = snapshot.allocator;
  run.snapshot = path;
  run.allocator = allocator.name;
  run.allocator_version = allocator.version;
  if (!allocator.arenas.empty()) {
    run.figures[Figure::kArenas] = static_cast<double>(allocator.arenas.size());
  }
  run.leak = LeakIn(snapshot);
  if (run.leak.empty() && idle_millis > 0) {
    Rewind(snapshot, idle_millis);
    run.leak = LeakIn(snapshot);
  }
  // Only now, since debug information is slow to read.
  if (!run.leak.empty()) {
    reports::Symbolize(snapshot, {});
    run.leak = LeakIn(snapshot);
  }
}

}  // namespace heldmem::cli

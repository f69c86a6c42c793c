// Holds the sampled total against what malloc itself counts.

#ifndef HELDMEM_REPORTS_ANALYSIS_EXACT_TOTAL_H_
#define HELDMEM_REPORTS_ANALYSIS_EXACT_TOTAL_H_

#include <cstdint>
#include <optional>
#include <string>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// The part of what `stack` holds that malloc counts as its own blocks.
Tally HeldFromMalloc(const Stack& stack);

// Why "malloc, in use" is not the held total. The four terms lead from `held`
// to `resident`.
struct Reconciliation {
  uint64_t held = 0;
  uint64_t resident = 0;
  int64_t overhead = 0;   // Headers and rounding; an estimate.
  int64_t untouched = 0;  // Or swapped out. Never positive.
  int64_t sampling = 0;
  int64_t unseen = 0;    // What the sampling error cannot account for.
  bool is_part = false;  // More is held elsewhere.
};

// Nothing without a ledger, or if a second allocator's or a pool's blocks are
// sampled, or if the total rests on malloc's count, as after attaching.
std::optional<Reconciliation> Reconcile(const Snapshot& snapshot);

// A sentence, or nothing if the two figures read much the same.
std::string Explain(const Reconciliation& figures);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_EXACT_TOTAL_H_

// How far a sampled figure may be from the truth.

#ifndef HELDMEM_REPORTS_ANALYSIS_INTERVAL_H_
#define HELDMEM_REPORTS_ANALYSIS_INTERVAL_H_

#include <cstdint>

#include "reports/snapshot/snapshot.h"
#include "reports/snapshot/view.h"

namespace heldmem::reports {

// `low` and `high` bound a 95% interval around `bytes`.
struct Estimate {
  uint64_t bytes = 0;
  uint64_t low = 0;
  uint64_t high = 0;
};

// `interval` is the mean bytes between samples, or 0 if none could be missed.
Estimate EstimateBytes(const Tally& tally, uint64_t interval);

// Allows for thinning, and goes no higher than the allocator's own count leaves
// room for.
Estimate EstimateIn(const Snapshot& snapshot, View view, const Tally& tally);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_INTERVAL_H_

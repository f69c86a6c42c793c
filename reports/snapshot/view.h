// The views of a snapshot: which of a stack's tallies a report is about.

#ifndef HELDMEM_REPORTS_SNAPSHOT_VIEW_H_
#define HELDMEM_REPORTS_SNAPSHOT_VIEW_H_

#include <array>
#include <cstddef>
#include <string_view>

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

enum class View { kHeld, kAllocated, kPeak, kGrowth, kPinned, kMapped, kLost };

enum class Accuracy {
  kSampled,    // Exact if every block is recorded.
  kEstimated,  // Never exact, and there are no blocks to count.
  kMeasured,   // Always exact.
};

struct ViewTraits {
  View view;
  std::string_view name;
  std::string_view sample_type;
  Tally Stack::* tally;
  Accuracy accuracy;
};

// In the order of View.
inline constexpr std::array<ViewTraits, 7> kViews = {{
    {View::kHeld, "held", "inuse_space", &Stack::held, Accuracy::kSampled},
    {View::kAllocated, "allocated", "alloc_space", &Stack::allocated,
     Accuracy::kSampled},
    {View::kPeak, "peak", "peak_space", &Stack::peak, Accuracy::kSampled},
    {View::kGrowth, "growth", "growth_space", &Stack::growth,
     Accuracy::kEstimated},
    {View::kPinned, "pinned", "pinned_space", &Stack::pinned,
     Accuracy::kEstimated},
    {View::kMapped, "mapped", "mapped_space", &Stack::mapped,
     Accuracy::kMeasured},
    {View::kLost, "lost", "lost_space", &Stack::lost, Accuracy::kSampled},
}};

inline const ViewTraits& TraitsOf(View view) {
  return kViews[static_cast<size_t>(view)];
}

inline std::string_view NameOf(View view) { return TraitsOf(view).name; }

inline bool HasView(const Snapshot& snapshot, View view) {
  if (view == View::kPinned || view == View::kMapped) {
    return snapshot.ledger || !snapshot.sampling.was_cut_short;
  }
  return view != View::kLost || HasProof(snapshot);
}

inline Tally TotalOf(const Snapshot& snapshot, View view) {
  Tally total;
  for (const Stack& stack : snapshot.stacks) {
    total += stack.*TraitsOf(view).tally;
  }
  return total;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_VIEW_H_

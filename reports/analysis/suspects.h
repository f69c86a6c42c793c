// Finds the holders that keep gaining memory.

#ifndef HELDMEM_REPORTS_ANALYSIS_SUSPECTS_H_
#define HELDMEM_REPORTS_ANALYSIS_SUSPECTS_H_

#include <optional>
#include <string>
#include <vector>

#include "reports/analysis/growth.h"
#include "reports/analysis/hints.h"
#include "reports/analysis/history.h"
#include "reports/analysis/holders.h"

namespace heldmem::reports {

// The stacks of one holder that grow, however their outer callers differ.
struct Suspect {
  // The holder, and then the caller if only the holder's calls from there grow.
  std::string name;
  std::optional<JvmPurpose> jvm_purpose;
  std::vector<std::string>
      frames;  // Of the stack that gains most, innermost first.
  size_t stack_count = 0;
  Tally held;
  Growth growth;
  Hint hint;
};

// The likeliest leak comes first.
std::vector<Suspect> FindSuspects(const Snapshot& snapshot,
                                  const Holders& holders,
                                  const std::vector<SnapshotSummary>& series);

// What was gained in the last `millis` by holders that do not turn over.
uint64_t NetGainWithin(const Holders& holders, uint64_t millis);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SUSPECTS_H_

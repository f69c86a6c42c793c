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
  const Stack* stack = nullptr;  // The one that gains most.
};

// The likeliest leak comes first.
std::vector<Suspect> FindSuspects(
    const Holders& holders, const GrowthSearch& search,
    const std::vector<SnapshotSummary>& series = {});

// Who has most to do with `growth`, which an exact total shows: the holder that
// gained most in that time, or else that made most in it, or else that holds
// enough to have grown in place. Nobody, if none has a part in it.
std::optional<Suspect> Blame(const Holders& holders, const Growth& growth);

// Likewise where no one holder has much of it: the innermost function that most
// of the new bytes came through.
std::optional<Suspect> BlameCaller(const Holders& holders,
                                   const Growth& growth);

// A holder as a whole, with no growth.
Suspect Describe(const Holders& holders, const Holder& holder);

// The holder that gained most before it stopped.
struct Pause {
  Suspect suspect;
  uint64_t quiet_millis;
};
std::optional<Pause> FindPause(const Holders& holders,
                               const GrowthSearch& search);

// What was gained in the last `millis` by holders that do not turn over.
uint64_t NetGainWithin(const Holders& holders, uint64_t millis);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SUSPECTS_H_

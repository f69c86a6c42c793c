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
  Survivors survivors;
  Growth growth;
  Hint hint;
  const Stack* stack = nullptr;  // The one that gains most.
  // The line of its own that gains most, if that is known.
  std::string file;
  uint32_t line = 0;
  // Of most of what it gains; reused objects count with the others.
  BlockKind block_kind = BlockKind::kMallocBlock;
  double reused_share = 0;

  // Whether it may only have made what somebody else keeps.
  bool GainsOnlyReusedObjects() const { return reused_share > 0.9; }
};

// The likeliest leak comes first.
std::vector<Suspect> FindSuspects(
    const Holders& holders, const GrowthSearch& search,
    const std::vector<SnapshotSummary>& series = {});

// Who is behind `growth`, which an exact total shows: the holder or the caller
// that gained most in that time, or else the holder that made most in it. If
// things can grow `in_place`, or else the only one that holds enough.
std::optional<Suspect> Blame(const Holders& holders, const Growth& growth,
                             bool in_place = false);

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

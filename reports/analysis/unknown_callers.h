// How much memory cannot be traced to anyone, and what would change that.

#ifndef HELDMEM_REPORTS_ANALYSIS_UNKNOWN_CALLERS_H_
#define HELDMEM_REPORTS_ANALYSIS_UNKNOWN_CALLERS_H_

#include <string_view>

#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct UnknownCallers {
  Tally tally;
  // A sentence on how to get the runtime's function names; empty if not needed.
  std::string_view advice;
};

UnknownCallers FindUnknownCallers(const Snapshot& snapshot,
                                  const Profile& profile,
                                  const JvmPurposes& purposes);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_UNKNOWN_CALLERS_H_

// Says what is wrong with a process's memory, and what to do about it. Findings
// are ranked here and nowhere else.

#ifndef HELDMEM_REPORTS_FINDINGS_VERDICT_H_
#define HELDMEM_REPORTS_FINDINGS_VERDICT_H_

#include "reports/findings/finding.h"

namespace heldmem::reports {

// The finding of the highest rank. Without one, says that the process is
// steady, or why that cannot be said.
Finding Judge(const Facts& facts);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_VERDICT_H_

// Whose code a frame is: the program's, or that of a library which
// allocates on its caller's behalf.

#ifndef HELDMEM_REPORTS_ANALYSIS_AUTHORSHIP_H_
#define HELDMEM_REPORTS_ANALYSIS_AUTHORSHIP_H_

#include <string_view>

#include "reports/analysis/profile.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// Sets `author` and `library`, and applies `snapshot.naming`, which may change
// `passes_on`. So may the language, and `role` too.
void FindAuthor(const Snapshot& snapshot, const Location& location,
                Frame& frame);

// Whether a function is named like one that runs a whole program.
bool SoundsLikeMain(std::string_view name);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_AUTHORSHIP_H_

// Improves a snapshot's frames with what this machine knows about its code.

#ifndef HELDMEM_REPORTS_SYMBOLS_SYMBOLIZE_H_
#define HELDMEM_REPORTS_SYMBOLS_SYMBOLIZE_H_

#include "reports/snapshot/snapshot.h"
#include "reports/symbols/debug_files.h"

namespace heldmem::reports {

// Adds inlined frames, files and lines, and names stripped frames, wherever a
// file with the right build id is found. Then demangles every name.
void Symbolize(Snapshot& snapshot, const DebugSearch& search);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_SYMBOLIZE_H_

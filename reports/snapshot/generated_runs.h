// Shortens stacks that pass through generated code without names.

#ifndef HELDMEM_REPORTS_SNAPSHOT_GENERATED_RUNS_H_
#define HELDMEM_REPORTS_SNAPSHOT_GENERATED_RUNS_H_

#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// Leaves one frame of each run of unnamed generated frames. How many there are
// depends on what the runtime inlined, and would only split equal stacks.
void CollapseGeneratedRuns(Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_GENERATED_RUNS_H_

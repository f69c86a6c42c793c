// Writes a snapshot back in its file format, which is also a pprof profile.

#ifndef HELDMEM_REPORTS_SNAPSHOT_ENCODER_H_
#define HELDMEM_REPORTS_SNAPSHOT_ENCODER_H_

#include <string>

#include "reports/snapshot/snapshot.h"
#include "reports/snapshot/view.h"

namespace heldmem::reports {

// Not yet gzipped. pprof opens the profile on `view`.
std::string EncodeSnapshot(const Snapshot& snapshot, View view);

// The heap profile of a Go program, for kHeld or kAllocated. It is no snapshot:
// it has Go's four sample types, no duration, and none of our fields.
std::string EncodeAsGo(const Snapshot& snapshot, View view);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_ENCODER_H_

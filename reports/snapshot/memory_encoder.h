// Writes the figures of memory.h.

#ifndef HELDMEM_REPORTS_SNAPSHOT_MEMORY_ENCODER_H_
#define HELDMEM_REPORTS_SNAPSHOT_MEMORY_ENCODER_H_

#include "reports/snapshot/snapshot.h"
#include "schema/snapshot.upb.h"

namespace heldmem::reports {

// Adds the allocator, the ledger and the cgroup. `to` points into `from`.
void EncodeMemory(const Snapshot& from, heldmem_Profile* to,
                  upb_Arena* storage);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_MEMORY_ENCODER_H_

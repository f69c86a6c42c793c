// Reads the figures of memory.h. Each function throws Error with the cause.

#ifndef HELDMEM_REPORTS_SNAPSHOT_MEMORY_READER_H_
#define HELDMEM_REPORTS_SNAPSHOT_MEMORY_READER_H_

#include "reports/snapshot/memory.h"
#include "schema/snapshot.upb.h"

namespace heldmem::reports {

AllocatorInfo ReadAllocator(const heldmem_Allocator* from);
Ledger ReadLedger(const heldmem_Ledger* from);
Cgroup ReadCgroup(const heldmem_Cgroup* from);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SNAPSHOT_MEMORY_READER_H_

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_MEMORY_FIELDS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_MEMORY_FIELDS_H_

#include "allocator/memory/survey.h"
#include "allocator/snapshot/profile_stream.h"

namespace heldmem {

// Writes the Allocator, Ledger and Cgroup messages.
void WriteMemoryFields(const Survey& survey, ProfileStream& out);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_MEMORY_FIELDS_H_

// Counts once the shared memory that is mapped more than once, as ZGC's heap
// and ring buffers are. The kernel's RSS counts a page for each view that has
// it.

#ifndef HELDMEM_ALLOCATOR_MEMORY_REPEATED_VIEWS_H_
#define HELDMEM_ALLOCATOR_MEMORY_REPEATED_VIEWS_H_

#include <cstdint>

#include "allocator/memory/regions.h"
#include "allocator/memory/residency.h"

namespace heldmem {

// Leaves each page to the first region that has it. Returns the bytes taken
// off.
uint64_t LeaveOutRepeatedViews(StableVector<Region>& regions,
                               Residency& residency);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_REPEATED_VIEWS_H_

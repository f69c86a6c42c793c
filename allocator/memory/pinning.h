// Blames free, resident memory on the live blocks around it.
//
// A block whose slab's occupancy is known takes its part of the slab's free
// space. The others share the free bytes of the window of addresses that they
// lie in. Those come from the free map if `by_pages`, and are otherwise
// what is resident and not live. Memory with no sample near it is blamed on
// nobody, and the whole never exceeds `free_resident`.

#ifndef HELDMEM_ALLOCATOR_MEMORY_PINNING_H_
#define HELDMEM_ALLOCATOR_MEMORY_PINNING_H_

#include <cstdint>

#include "allocator/backend/statistics.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/sample_list.h"
#include "allocator/memory/survey.h"

namespace heldmem {

void SharePinnedMemory(const SampleList& samples,
                       const AllocatorStatistics& statistics, bool by_pages,
                       uint64_t free_resident, Residency& residency,
                       ShareTable& shares);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_PINNING_H_

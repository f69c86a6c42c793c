// Makes up for the free lists of glibc's that could not be read to their ends:
// by a sweep where there is time for one, and otherwise from the samples. Each
// arena that this touches is marked as an estimate.

#ifndef HELDMEM_ALLOCATOR_MEMORY_ARENA_ESTIMATES_H_
#define HELDMEM_ALLOCATOR_MEMORY_ARENA_ESTIMATES_H_

#include <cstdint>

#include "allocator/backend/statistics.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/sample_list.h"

namespace heldmem {

// Returns whether the free map can be relied on.
bool CompleteArenas(AllocatorStatistics& statistics, const SampleList& samples,
                    Residency& residency, uint64_t sweep_millis);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_ARENA_ESTIMATES_H_

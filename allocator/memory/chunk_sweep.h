// Finds the free chunks of a glibc arena whose lists could not be walked, by
// going through its heaps from one header to the next. That takes a read for
// each page, where a list takes one for each chunk.
//
// The result is an estimate. A chunk in a fast bin is known only by its
// scrambled link, which a block that was never written to may still have, and
// before glibc 2.32 not at all. Pages that are not resident are not read.

#ifndef HELDMEM_ALLOCATOR_MEMORY_CHUNK_SWEEP_H_
#define HELDMEM_ALLOCATOR_MEMORY_CHUNK_SWEEP_H_

#include "allocator/backend/statistics.h"
#include "allocator/backend/work_budget.h"
#include "allocator/memory/residency.h"

namespace heldmem {

// Replaces the free chunks of `arena`. If the budget runs out, some are
// missing.
void SweepArena(ArenaFigures& arena, AllocatorStatistics& statistics,
                Residency& residency, WorkBudget& budget);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CHUNK_SWEEP_H_

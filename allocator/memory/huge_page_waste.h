// Estimates how much is resident only because it lies in a transparent huge
// page: the small pages in it that are still all zeros. It reads a bounded
// sample, through the kernel, and takes no lock that the program would miss.

#ifndef HELDMEM_ALLOCATOR_MEMORY_HUGE_PAGE_WASTE_H_
#define HELDMEM_ALLOCATOR_MEMORY_HUGE_PAGE_WASTE_H_

#include <cstdint>

#include "allocator/memory/regions.h"
#include "allocator/memory/residency.h"

namespace heldmem {

uint64_t EstimateHugePageWaste(const StableVector<Region>& regions,
                               Residency& residency);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_HUGE_PAGE_WASTE_H_

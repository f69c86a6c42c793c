// Gets the resident bytes of each region without holding the program up.
//
// smaps has them, but the kernel counts all of a region's pages under the lock
// that mmap and brk need, for 6 ms a GiB or more. So a large process has its
// pages counted through the page map, which lets go of the lock every 2 MiB.

#ifndef HELDMEM_ALLOCATOR_MEMORY_REGION_FIGURES_H_
#define HELDMEM_ALLOCATOR_MEMORY_REGION_FIGURES_H_

#include "allocator/memory/regions.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/survey.h"

namespace heldmem {

// Puts into `ledger` what belongs to no one region. False as for ReadRegions.
bool MeasureRegions(Residency& residency, StableVector<Region>& regions,
                    Ledger& ledger);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_REGION_FIGURES_H_

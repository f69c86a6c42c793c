// Divides the kernel's figure for each region among what is known to lie in it,
// and fills in the stacks' mappings, and their holdings. All of the allocator's
// memory goes under `malloc_in_use`. Returns nothing without /proc.

#ifndef HELDMEM_ALLOCATOR_MEMORY_LEDGER_H_
#define HELDMEM_ALLOCATOR_MEMORY_LEDGER_H_

#include <optional>

#include "allocator/memory/residency.h"
#include "allocator/memory/survey.h"
#include "allocator/profile/heap_profile.h"

namespace heldmem {

std::optional<Ledger> BuildLedger(const HeapProfile::Extent& extent,
                                  const AllocatorStatistics& statistics,
                                  Residency& residency, ShareTable& shares,
                                  Holdings& holdings);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_LEDGER_H_

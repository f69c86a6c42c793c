// What the allocator had before heldmem was attached. No call told us of those
// mappings or blocks, so its own figures stand in. For the writer.

#ifndef HELDMEM_ALLOCATOR_MEMORY_OLDER_MEMORY_H_
#define HELDMEM_ALLOCATOR_MEMORY_OLDER_MEMORY_H_

#include "allocator/backend/statistics.h"
#include "allocator/memory/survey.h"

namespace heldmem {

// Moves the allocator's older mappings to `malloc_in_use`, before that is
// split. glibc's need nothing, as they are known by their contents.
void ClaimOlderMappings(const AllocatorStatistics& statistics, Ledger& ledger);

// What is in use and resident, given the part of it that the samples show.
double InUseWithOlder(const AllocatorStatistics& statistics,
                      const Ledger& ledger, double touched, double untouched);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_OLDER_MEMORY_H_

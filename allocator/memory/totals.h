// Reads the exact totals that make a point of the timeline.

#ifndef HELDMEM_ALLOCATOR_MEMORY_TOTALS_H_
#define HELDMEM_ALLOCATOR_MEMORY_TOTALS_H_

#include <cstdint>
#include <optional>

#include "allocator/backend/work_budget.h"
#include "allocator/memory/cgroup.h"
#include "schema/figures.h"

namespace heldmem {

using TimelinePoint = schema::TimelinePoint<schema::Borrowed>;

// Leaves out the figures that have to be counted if `budget` does not stretch
// to them. Has the cgroup's figures only if `cgroup` is given, and
// has a limit. Nothing without /proc. Needs about 36 KiB of stack.
std::optional<TimelinePoint> ReadTotals(CgroupReader* cgroup,
                                        WorkBudget& budget);

// vm.max_map_count; 0 if it cannot be read.
uint32_t MostMappings();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_TOTALS_H_

// Reads what Python's allocator holds, without its GIL and through the kernel.

#ifndef HELDMEM_ALLOCATOR_MEMORY_PYTHON_ARENAS_H_
#define HELDMEM_ALLOCATOR_MEMORY_PYTHON_ARENAS_H_

#include "allocator/backend/work_budget.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/survey.h"

namespace heldmem {

// All of the arenas' resident bytes are in `ledger.python_free` before.
void SplitPythonArenas(Residency& residency, WorkBudget& budget,
                       Ledger& ledger);

// Sets StackShares::is_reused.
void FindReusedObjects(const HeapProfile::Extent& extent, ShareTable& shares);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_PYTHON_ARENAS_H_

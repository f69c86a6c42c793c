// Reads mimalloc's figures and trims it, through its own calls.

#ifndef HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_
#define HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_

#include "allocator/backend/statistics.h"
#include "platform/loader/loaded_object.h"

namespace heldmem {

// What mi_heap_visit_blocks shows of a page, in every release.
struct PageArea {
  uintptr_t blocks;
  size_t reserved;
  size_t committed;
  size_t used_blocks;
  size_t block_size;
};
using PageVisitor = bool(const void* heap, const PageArea* area, void* block,
                         size_t size, void* argument);

BackendControls MimallocControls(const LoadedObject& library);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_STATISTICS_H_

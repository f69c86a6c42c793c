// What include/heldmem.h calls. A released version of these never changes.

#include "allocator/profile/pools.h"
#include "allocator/hooks/hooks.h"

namespace heldmem {
extern "C" {

HELDMEM_EXPORT void heldmem_v1_pool_alloc(uintptr_t pool, uintptr_t block,
                                          size_t size) {
  Bootstrap();
  PoolAllocated(pool, block, size);
}

HELDMEM_EXPORT void heldmem_v1_pool_free(uintptr_t block) { PoolFreed(block); }

HELDMEM_EXPORT void heldmem_v1_pool_release(uintptr_t pool) {
  PoolReleased(pool);
}

}  // extern "C"
}  // namespace heldmem

#include "unwind/libunwind_runtime.h"

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/pages.h"

namespace heldmem {
namespace {

// Larger than both things that libunwind pools: a parsed CIE, and the register
// state that DW_CFA_remember_state saves. Guarded by its callers' lock.
struct alignas(16) PoolObject {
  char bytes[256];
};
PoolObject pool[32];
uint32_t pool_in_use = 0;

}  // namespace

void ResetLibunwindPools() { pool_in_use = 0; }

}  // namespace heldmem

extern "C" {

// The original opens a pipe and sets up pools that have locks of their own.
void heldmem_libunwind_init() {}

void* heldmem_libunwind_alloc(void* /*pool*/) {
  const int index = std::countr_one(heldmem::pool_in_use);
  if (index == 32) return nullptr;
  heldmem::pool_in_use |= 1U << index;
  return &heldmem::pool[index];
}

void heldmem_libunwind_free(void* /*pool*/, void* object) {
  const auto index = static_cast<heldmem::PoolObject*>(object) - heldmem::pool;
  heldmem::pool_in_use &= ~(1U << index);
}

// Called once, for the address space.
void* heldmem_libunwind_calloc(size_t count, size_t size) {
  return heldmem::MapPages(count * size);
}

}  // extern "C"

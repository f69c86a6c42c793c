#include <errno.h>

#include <algorithm>
#include <bit>
#include <cstddef>

#include "allocator/backend/adapters.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

void* (*allocate_aligned)(size_t alignment, size_t size) = nullptr;

void* Memalign(size_t alignment, size_t size) {
  if (alignment > SIZE_MAX / 2 + 1) {
    errno = EINVAL;
    return nullptr;
  }
  void* block = allocate_aligned(
      std::bit_ceil(std::max(alignment, alignof(std::max_align_t))), size);
  if (block == nullptr) errno = ENOMEM;
  return block;
}

int PosixMemalign(void** result, size_t alignment, size_t size) {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) {
    return EINVAL;
  }
  void* block = allocate_aligned(alignment, size);
  if (block == nullptr) return ENOMEM;
  *result = block;
  return 0;
}

void* Valloc(size_t size) { return Memalign(PageSize(), size); }

void* Pvalloc(size_t size) {
  return Valloc(std::max(size, RoundUpToPage(size)));  // Rounding can wrap.
}

}  // namespace

void DeriveAlignedFunctions(void* (*allocate)(size_t alignment, size_t size)) {
  allocate_aligned = allocate;
  backend.memalign = Memalign;
  backend.aligned_alloc = Memalign;
  backend.posix_memalign = PosixMemalign;
  backend.valloc = Valloc;
  backend.pvalloc = Pvalloc;
}

}  // namespace heldmem

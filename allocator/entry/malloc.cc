// The malloc family.

#include <malloc.h>
#include <stdlib.h>

#include <algorithm>

#include "allocator/entry/allocation.h"
#include "allocator/hooks/hooks.h"
#include "base/signal_block.h"
#include "platform/page.h"

namespace heldmem {
namespace {

[[gnu::noinline]] void* CallocAtSamplePoint(size_t count, size_t size,
                                            size_t bytes) {
  const bool sampled = IsSampled(bytes);
  if (MustLeaveNoFrame()) return backend.calloc(count, size);
  void* block = backend.calloc(count, size);
  if (block == nullptr) {
    if (bytes != 0) errno = ENOMEM;
  } else if (sampled) {
    RecordBlock(block, bytes);
  }
  return block;
}

[[gnu::always_inline]] inline void* Calloc(size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) [[unlikely]] {
    return CallocAtSamplePoint(count, size, SIZE_MAX);
  }
  if (ReachesSamplePoint(bytes)) return CallocAtSamplePoint(count, size, bytes);
  return backend.calloc(count, size);
}

[[gnu::noinline]] void* ReallocAlternateStack(AddressRange old, size_t size) {
  const SignalBlock until_disabled;
  void* block = reinterpret_cast<void*>(old.start);
  void* moved = backend.realloc(block, size);
  if (moved != block && (moved != nullptr || size == 0)) {
    DisableAlternateStackIn(old);
  }
  return moved;
}

// The result counts as a new block of the whole size, sampled afresh.
[[gnu::noinline]] void* ReallocWithCare(void* block, size_t size,
                                        bool at_sample_point) {
  const bool sampled = at_sample_point && IsSampled(size);
  // First, since the move takes the block out of the filter.
  const AddressRange old = AroundAlternateStack(block);
  const BlockMove move(block);
  void* moved = old.empty() ? backend.realloc(block, size)
                            : ReallocAlternateStack(old, size);
  if (moved == nullptr && size != 0) {
    move.Failed();
    errno = ENOMEM;
  } else {
    move.Done(moved, size, sampled);
  }
  return moved;
}

[[gnu::always_inline]] inline void* Realloc(void* block, size_t size) {
  if (ReachesSamplePoint(size)) return ReallocWithCare(block, size, true);
  if (MayBeRecorded(block)) return ReallocWithCare(block, size, false);
  return backend.realloc(block, size);
}

[[gnu::noinline]] int PosixMemalignAtSamplePoint(void** block, size_t alignment,
                                                 size_t size) {
  const bool sampled = IsSampled(size);
  const int error = backend.posix_memalign(block, alignment, size);
  if (error == 0 && sampled && *block != nullptr) RecordBlock(*block, size);
  return error;
}

void* Memalign(size_t alignment, size_t size) {
  return Allocate<&Backend::memalign>(size, alignment);
}

void* Valloc(size_t size) { return Allocate<&Backend::valloc>(size); }

void* Pvalloc(size_t size) {
  // Rounding can wrap.
  return Allocate<&Backend::pvalloc>(std::max(size, RoundUpToPage(size)));
}

// Where __libc_malloc or one of its relatives leads.
template <typename Function>
Function* Alias(LibcHook hook, Function* ours) {
  Function* next = Next<Function>(hook);
  return ThisBackend().replaces_libc_aliases ? ours : next;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

HELDMEM_EXPORT void* malloc(size_t size) noexcept {
  return Allocate<&Backend::malloc>(size);
}

HELDMEM_EXPORT void free(void* block) noexcept { Free(block); }

HELDMEM_EXPORT void* calloc(size_t count, size_t size) noexcept {
  return Calloc(count, size);
}

HELDMEM_EXPORT void* realloc(void* block, size_t size) noexcept {
  return Realloc(block, size);
}

HELDMEM_EXPORT void* memalign(size_t alignment, size_t size) noexcept {
  return Memalign(alignment, size);
}

HELDMEM_EXPORT void* aligned_alloc(size_t alignment, size_t size) noexcept {
  return Allocate<&Backend::aligned_alloc>(size, alignment);
}

HELDMEM_EXPORT int posix_memalign(void** block, size_t alignment,
                                  size_t size) noexcept {
  if (ReachesSamplePoint(size)) {
    return PosixMemalignAtSamplePoint(block, alignment, size);
  }
  return backend.posix_memalign(block, alignment, size);
}

HELDMEM_EXPORT void* valloc(size_t size) noexcept { return Valloc(size); }

HELDMEM_EXPORT void* pvalloc(size_t size) noexcept { return Pvalloc(size); }

HELDMEM_EXPORT size_t malloc_usable_size(void* block) noexcept {
  return backend.usable_size(block);
}

// The next four go through the public names, as glibc's do, in case the program
// defines those itself.

HELDMEM_EXPORT void* reallocarray(void* block, size_t count,
                                  size_t size) noexcept {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes)) {
    errno = ENOMEM;
    return nullptr;
  }
  return realloc(block, bytes);
}

HELDMEM_EXPORT void cfree(void* block) noexcept { free(block); }

HELDMEM_EXPORT void free_sized(void* block, size_t /*size*/) noexcept {
  free(block);
}

HELDMEM_EXPORT void free_aligned_sized(void* block, size_t /*alignment*/,
                                       size_t /*size*/) noexcept {
  free(block);
}

HELDMEM_EXPORT void* __libc_malloc(size_t size) {
  return Alias(
      "__libc_malloc",
      +[](size_t bytes) { return Allocate<&Backend::malloc>(bytes); })(size);
}

HELDMEM_EXPORT void __libc_free(void* block) {
  ForgetBlock(block);
  Alias("__libc_free", backend.free)(block);
}

HELDMEM_EXPORT void* __libc_calloc(size_t count, size_t size) {
  return Alias("__libc_calloc", Calloc)(count, size);
}

HELDMEM_EXPORT void* __libc_realloc(void* block, size_t size) {
  return Alias("__libc_realloc", Realloc)(block, size);
}

HELDMEM_EXPORT void* __libc_memalign(size_t alignment, size_t size) {
  return Alias("__libc_memalign", Memalign)(alignment, size);
}

HELDMEM_EXPORT void* __libc_valloc(size_t size) {
  return Alias("__libc_valloc", Valloc)(size);
}

HELDMEM_EXPORT void* __libc_pvalloc(size_t size) {
  return Alias("__libc_pvalloc", Pvalloc)(size);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace heldmem

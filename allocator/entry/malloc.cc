// The malloc family.

#include <malloc.h>
#include <stdlib.h>

#include <algorithm>

#include "allocator/entry/allocation.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "base/syscall.h"
#include "unwind/loaded_object.h"

namespace heldmem {
namespace {

// What __libc_malloc and its relatives call.
constinit Backend libc_aliases = {};

const Backend& LibcAliases() {
  Bootstrap();
  return libc_aliases;
}

[[gnu::noinline]] void* CallocAtSamplePoint(size_t count, size_t size,
                                            size_t bytes) {
  const bool sampled = IsSampled(bytes);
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

// The result counts as a new block of the whole size, sampled afresh.
[[gnu::noinline]] void* ReallocWithCare(void* block, size_t size,
                                        bool at_sample_point) {
  const bool sampled = at_sample_point && IsSampled(size);
  const BlockMove move(block);
  void* moved = backend.realloc(block, size);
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

}  // namespace

void BindLibcAliases() {
  if (ThisBackend().replaces_libc_aliases) {
    libc_aliases.malloc = [](size_t size) {
      return Allocate<&Backend::malloc>(size);
    };
    libc_aliases.free = [](void* block) { backend.free(block); };
    libc_aliases.calloc = Calloc;
    libc_aliases.realloc = Realloc;
    libc_aliases.memalign = Memalign;
    libc_aliases.valloc = Valloc;
    libc_aliases.pvalloc = Pvalloc;
    return;
  }
  BindToNext("__libc_malloc", libc_aliases.malloc);
  BindToNext("__libc_free", libc_aliases.free);
  BindToNext("__libc_calloc", libc_aliases.calloc);
  BindToNext("__libc_realloc", libc_aliases.realloc);
  BindToNext("__libc_memalign", libc_aliases.memalign);
  BindToNext("__libc_valloc", libc_aliases.valloc);
  BindToNext("__libc_pvalloc", libc_aliases.pvalloc);
}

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
  return LibcAliases().malloc(size);
}

HELDMEM_EXPORT void __libc_free(void* block) {
  ForgetBlock(block);
  LibcAliases().free(block);
}

HELDMEM_EXPORT void* __libc_calloc(size_t count, size_t size) {
  return LibcAliases().calloc(count, size);
}

HELDMEM_EXPORT void* __libc_realloc(void* block, size_t size) {
  return LibcAliases().realloc(block, size);
}

HELDMEM_EXPORT void* __libc_memalign(size_t alignment, size_t size) {
  return LibcAliases().memalign(alignment, size);
}

HELDMEM_EXPORT void* __libc_valloc(size_t size) {
  return LibcAliases().valloc(size);
}

HELDMEM_EXPORT void* __libc_pvalloc(size_t size) {
  return LibcAliases().pvalloc(size);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace heldmem

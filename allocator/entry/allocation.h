// The bodies that the C and the C++ entry points share. Each fast path ends in
// a tail call to the backend, and blocks stay exactly where it puts them.

#ifndef HELDMEM_ALLOCATOR_ENTRY_ALLOCATION_H_
#define HELDMEM_ALLOCATOR_ENTRY_ALLOCATION_H_

#include <errno.h>

#include <cstddef>
#include <utility>

#include "allocator/backend/backend.h"
#include "allocator/host/bootstrap.h"
#include "allocator/host/placement.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/trigger/alternate_stack.h"

namespace heldmem {

// A thread's first allocation always comes here.
inline bool IsSampled(size_t size) {
  Bootstrap();
  return TakeSamplePoint(size);
}

// LeakSanitizer knows the loader's blocks by their return address, so there
// even a slow path must end in a tail call.
inline bool MustLeaveNoFrame() {
  return ThisPlacement().obstacle == Obstacle::kSanitizer;
}

template <auto kFunction, typename... Args>
[[gnu::noinline]] void* AllocateAtSamplePoint(Args... args, size_t size) {
  const bool sampled = IsSampled(size);
  if (MustLeaveNoFrame()) return (backend.*kFunction)(args..., size);
  const int errno_before = std::exchange(errno, 0);
  void* block = (backend.*kFunction)(args..., size);
  // jemalloc and mimalloc do not always set errno. They fail silently only for
  // impossible sizes, which all come this way.
  if (errno == 0) errno = block == nullptr && size != 0 ? ENOMEM : errno_before;
  if (block != nullptr && sampled) RecordBlock(block, size);
  return block;
}

// Calls a function of the backend whose last argument is the size.
template <auto kFunction, typename... Args>
[[gnu::always_inline]] inline void* Allocate(size_t size, Args... args) {
  if (ReachesSamplePoint(size)) {
    return AllocateAtSamplePoint<kFunction, Args...>(args..., size);
  }
  return (backend.*kFunction)(args..., size);
}

// For a block that MayBeRecorded.
inline void BeforeBackendFrees(void* block) {
  DisableAlternateStackIn(AroundAlternateStack(block));
  ForgetBlock(block);
}

[[gnu::noinline]] inline void ForgetAndFree(void* block) {
  BeforeBackendFrees(block);
  backend.free(block);
}

[[gnu::always_inline]] inline void Free(void* block) {
  if (MayBeRecorded(block)) return ForgetAndFree(block);
  backend.free(block);
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_ENTRY_ALLOCATION_H_

// Samples the blocks of pools: those that a program reports through
// include/heldmem.h, and those of the libraries whose pools we know.

#ifndef HELDMEM_ALLOCATOR_PROFILE_POOLS_H_
#define HELDMEM_ALLOCATOR_PROFILE_POOLS_H_

#include <cstddef>
#include <cstdint>

#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {

namespace internal {

[[gnu::noinline]] inline void NotePoolBlock(uintptr_t pool, uintptr_t block,
                                            size_t size, bool sampled) {
  if (block == 0) return;
  if (newest_memory.Contains(block)) {
    newest_memory = {};
    heap_profile.NotePooled(block);
  }
  if (!sampled || size == 0) return;
  BlockOrigin origin = BlockSource::kPool;
  origin.pool = pool;
  RecordBlock(reinterpret_cast<void*>(block), size, origin);
}

inline bool IsAboutToRelease(uintptr_t address) {
  const auto* pointer = reinterpret_cast<const void*>(address);
  if (!MayBeRecorded(pointer) || !heap_profile.filter().LikelyHolds(pointer)) {
    return false;
  }
  NoticeRelease();
  return true;
}

}  // namespace internal

// `pool` may be 0.
inline void PoolAllocated(uintptr_t pool, uintptr_t block, size_t size) {
  const bool sampled = ReachesSamplePoint(size) && TakeSamplePoint(size);
  // A small chunk seldom has a sample in it, but is mostly used at once.
  if (sampled || internal::newest_memory.Contains(block)) [[unlikely]] {
    internal::NotePoolBlock(pool, block, size, sampled);
  }
}

// Call these before the memory can be handed out again.
inline void PoolFreed(uintptr_t block) {
  if (internal::IsAboutToRelease(block)) heap_profile.ForgetPooled(block);
}
inline void PoolReleased(uintptr_t pool) {
  if (internal::IsAboutToRelease(pool)) heap_profile.ForgetPool(pool);
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_POOLS_H_

// Which addresses the heap is known to have grown into. For one thread at a
// time.
//
// Allocators take memory from the kernel in ways that cannot all be
// intercepted, and long before they use it. But each one fills fresh memory
// upwards. So a sampled block at a fresh address answers for itself and for the
// fresh stretch below it, which reads the same on every backend and needs no
// system call.

#ifndef HELDMEM_ALLOCATOR_PROFILE_GROWTH_MAP_H_
#define HELDMEM_ALLOCATOR_PROFILE_GROWTH_MAP_H_

#include <cstdint>

#include "base/sparse_array.h"
#include "platform/address_range.h"

namespace heldmem {

class GrowthMap {
 public:
  // Marks `block` and the fresh addresses below it, down to `floor` at most.
  // Returns how many bytes were fresh; 0 if all of the block was known.
  uint64_t Cover(AddressRange block, uintptr_t floor);

  // The kernel has this memory back, so using it again is growth again.
  void Uncover(AddressRange range);

  // Likewise for the known addresses that directly follow a heap's end, up to
  // `limit`.
  void UncoverFrom(uintptr_t end, uintptr_t limit);

 private:
  static constexpr int kCellBits = 14;

  // Sets the cells from `first` to before `last`, and returns how many changed.
  uint64_t Set(uint64_t first, uint64_t last, bool covered);

  SparseArray<uint64_t, 6> cells_;  // A bit each.
  uintptr_t last_end_ = 0;          // Nothing is covered past it.
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_GROWTH_MAP_H_

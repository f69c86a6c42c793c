// Marks the blocks that some memory leads to. Any eight bytes may be a pointer
// to any part of a block: unaligned, or aligned and with a tag above it. For
// one thread, in memory that nobody changes.

#ifndef HELDMEM_ALLOCATOR_SCAN_MARKER_H_
#define HELDMEM_ALLOCATOR_SCAN_MARKER_H_

#include <cstddef>
#include <cstdint>

#include "allocator/scan/block_map.h"
#include "base/pages.h"
#include "platform/address_range.h"

namespace heldmem {

class Marker {
 public:
  // A trail is the observer's own number for the way to a block.
  class Observer {
   public:
    // `from` is the address of the root's word. Returns the trail to what
    // `block` points to.
    virtual uint32_t OnMarked(uintptr_t block, uint32_t trail,
                              uintptr_t from) = 0;
    virtual void OnScanned(uint64_t bytes) = 0;

   protected:
    ~Observer() = default;
  };

  // Only the pages of `blocks` that are kTouched are read.
  Marker(BlockMap& blocks, Observer& observer)
      : blocks_(blocks), observer_(observer) {}

  // All of `root` must be readable. Its trail is 0. Of the roots that are given
  // before a Finish, the one with the shortest way to a block comes to it
  // first.
  void MarkFrom(AddressRange root);
  void Finish();
  // After a Finish. Leaves `block` itself unmarked, unless a cycle leads to it.
  void MarkFromBlock(uintptr_t block, uint32_t trail);

  // If so, some blocks that should be marked are not.
  bool out_of_memory() const { return out_of_memory_; }

 private:
  // The rest of a block.
  struct Work {
    uintptr_t from;
    uint32_t trail;
    uint32_t root;  // In `root_words_`.
  };
  static constexpr size_t kMostRoots = 1 << 14;

  // Reads the words of `range`, and may read on as far as `reach`.
  template <typename Found>
  void ForEachPointer(AddressRange range, uintptr_t reach, Found found);
  void Reach(Work block);
  void Push(Work work);
  void ScanOnePage(Work work);

  BlockMap& blocks_;
  Observer& observer_;
  uintptr_t root_words_[kMostRoots];
  uint32_t root_count_ = 0;
  MappedArray<Work> ring_;  // Its size is a power of two.
  size_t first_ = 0, count_ = 0;
  bool out_of_memory_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_MARKER_H_

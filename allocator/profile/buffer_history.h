// When each part of a buffer was added. A buffer that keeps being grown is
// always a young block, so without this its age would hide the growth.

#ifndef HELDMEM_ALLOCATOR_PROFILE_BUFFER_HISTORY_H_
#define HELDMEM_ALLOCATOR_PROFILE_BUFFER_HISTORY_H_

#include <cstddef>
#include <cstdint>
#include <span>

namespace heldmem {

class BufferHistory {
 public:
  // The bytes from the previous layer's end to this one's.
  struct Layer {
    uint64_t end;
    uint64_t born_millis;
  };

  std::span<const Layer> layers() const { return {layers_, count_}; }
  uint64_t size() const { return count_ == 0 ? 0 : layers_[count_ - 1].end; }

  // Adds a layer, or takes away the newest bytes.
  void Resize(uint64_t size, uint64_t now_millis);

 private:
  static constexpr size_t kMostLayers = 32;

  void MergeClosestLayers();

  size_t count_ = 0;
  Layer layers_[kMostLayers] = {};
};

// The histories of the largest buffers, by address. For one thread at a time.
class BufferHistories {
 public:
  // Smaller buffers are too often missed by the sampler to be followed.
  static constexpr uint64_t kSmallestBuffer = uint64_t{1} << 20;

  struct Block {
    uintptr_t address;
    uint64_t size;
    uint64_t born_millis;
  };

  // `successor` has taken over the contents of `old`, which is about to end.
  // Returns whether it is followed.
  bool PassOn(const Block& old, const Block& successor);

  // Null if the block has never been resized.
  const BufferHistory* Find(uintptr_t address) const;

  void Forget(uintptr_t address);
  void Clear();

 private:
  static constexpr size_t kSlots = 32;

  size_t SlotOf(uintptr_t address) const;

  uintptr_t addresses_[kSlots] = {};  // 0 where vacant.
  BufferHistory histories_[kSlots] = {};
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_BUFFER_HISTORY_H_

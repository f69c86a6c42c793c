// Room for one stack, on loan while this lives. It is too large for the
// program's stack, and one for each thread would cost idle threads memory.

#ifndef HELDMEM_ALLOCATOR_PROFILE_FRAME_BUFFER_H_
#define HELDMEM_ALLOCATOR_PROFILE_FRAME_BUFFER_H_

#include <atomic>
#include <cstddef>
#include <span>

#include "allocator/profile/stack_table.h"
#include "base/hash_index.h"
#include "base/pages.h"
#include "platform/cpu.h"
#include "unwind/step.h"

namespace heldmem {

class FrameBuffer {
 public:
  FrameBuffer() {
    for (size_t i = 0; i < kSpareSlots && frames_ == nullptr; ++i) {
      if (SpareSlot(i).load(std::memory_order_relaxed) != nullptr) {
        frames_ = SpareSlot(i).exchange(nullptr, std::memory_order_acquire);
      }
    }
    if (frames_ == nullptr) frames_ = static_cast<FrameId*>(MapPages(kBytes));
  }

  ~FrameBuffer() {
    if (frames_ == nullptr) return;
    for (size_t i = 0; i < kSpareSlots; ++i) {
      FrameId* empty = nullptr;
      if (SpareSlot(i).compare_exchange_strong(empty, frames_,
                                               std::memory_order_release)) {
        return;
      }
    }
    UnmapPages(frames_, kBytes);
  }

  FrameBuffer(const FrameBuffer&) = delete;
  FrameBuffer& operator=(const FrameBuffer&) = delete;

  // Empty if there is no memory.
  std::span<FrameId> frames() const {
    return {frames_, frames_ == nullptr ? 0 : kMaxStackDepth};
  }

 private:
  static constexpr size_t kSpareSlots = 32;
  static constexpr size_t kBytes = kMaxStackDepth * sizeof(FrameId);

  // Each thread starts its search at a slot of its own.
  static std::atomic<FrameId*>& SpareSlot(size_t step) {
    // Each holds a spare buffer or null; taking one out confers ownership.
    static constinit std::atomic<FrameId*> slots[kSpareSlots] = {};
    return slots[((SpreadBits(ThreadPointer()) >> 32) + step) % kSpareSlots];
  }

  FrameId* frames_ = nullptr;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_FRAME_BUFFER_H_

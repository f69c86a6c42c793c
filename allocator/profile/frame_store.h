// Holds the frames of stacks, which never move, for one thread at a time.
//
// Room that is given back serves stacks of any depth, so the store stays
// bounded when a program's depths drift. Any prefix of a change's stores at
// worst loses one block.

#ifndef HELDMEM_ALLOCATOR_PROFILE_FRAME_STORE_H_
#define HELDMEM_ALLOCATOR_PROFILE_FRAME_STORE_H_

#include <bitset>
#include <cstddef>
#include <span>

#include "base/pages.h"
#include "unwind/step.h"

namespace heldmem {

inline constexpr size_t kMaxStackDepth = 512;

class FrameStore {
 public:
  static size_t BytesFor(size_t depth) {
    return CellsFor(depth) * kFramesPerCell * sizeof(FrameId);
  }

  // Null if there is no memory.
  FrameId* Copy(std::span<const FrameId> frames);
  void Free(std::span<FrameId> copy);

 private:
  static constexpr size_t kFramesPerCell = 8;
  static constexpr size_t kCells = 500;  // A block is just under 16 KiB.

  struct Block {
    FrameId frames[kCells * kFramesPerCell];
    std::bitset<kCells> taken;
    bool is_listed;
    Block* next;
  };

  // After a copy's frames comes the number of its first cell.
  static size_t CellsFor(size_t depth) { return depth / kFramesPerCell + 1; }

  // Moves `cell_` on to the start of so many free cells of `block_`.
  bool FindRoom(size_t cells);
  // Makes another block the current one. False if there is no memory.
  bool TakeBlock(bool may_be_used);

  Arena storage_;
  Block* roomy_ = nullptr;  // A list of those worth a search, never `block_`.
  Block* block_ = nullptr;
  size_t cell_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_FRAME_STORE_H_

#include "allocator/profile/frame_store.h"

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace heldmem {

FrameId* FrameStore::Copy(std::span<const FrameId> frames) {
  HELDMEM_CHECK(frames.size() <= kMaxStackDepth);
  const size_t cells = CellsFor(frames.size());
  // Bounds the work that one sample does.
  constexpr int kMostUsedBlocks = 4;
  for (int tried = 0; !FindRoom(cells); ++tried) {
    if (!TakeBlock(/*may_be_used=*/tried < kMostUsedBlocks)) return nullptr;
  }
  FrameId* copy = &block_->frames[cell_ * kFramesPerCell];
  *std::ranges::copy(frames, copy).out = cell_;
  for (size_t i = 0; i < cells; ++i) block_->taken[cell_++] = true;
  return copy;
}

void FrameStore::Free(std::span<FrameId> copy) {
  static_assert(offsetof(Block, frames) == 0);
  const size_t first = copy.data()[copy.size()];
  auto* block = reinterpret_cast<Block*>(copy.data() - first * kFramesPerCell);
  for (size_t cell = first; cell < first + CellsFor(copy.size()); ++cell) {
    HELDMEM_CHECK(block->taken[cell]);
    block->taken[cell] = false;
  }
  if (block == block_) {
    cell_ = 0;
  } else if (!block->is_listed && block->taken.count() <= kCells * 7 / 8) {
    block->is_listed = true;
    block->next = roomy_;
    OrderStores();
    roomy_ = block;
  }
}

bool FrameStore::FindRoom(size_t cells) {
  for (size_t end = cell_; block_ != nullptr && end < kCells; ++end) {
    if (block_->taken[end]) {
      cell_ = end + 1;
    } else if (end + 1 - cell_ == cells) {
      return true;
    }
  }
  return false;
}

bool FrameStore::TakeBlock(bool may_be_used) {
  cell_ = 0;
  if (may_be_used && roomy_ != nullptr) {
    block_ = std::exchange(roomy_, roomy_->next);
    OrderStores();
    block_->is_listed = false;
  } else {
    block_ = static_cast<Block*>(storage_.Allocate(sizeof(Block)));
  }
  return block_ != nullptr;
}

}  // namespace heldmem

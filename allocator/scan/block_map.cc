#include "allocator/scan/block_map.h"

#include <algorithm>

namespace heldmem {

BlockMap::~BlockMap() {
  for (uintptr_t at = bounds_.start / kLeafSpan * kLeafSpan; at <= bounds_.end;
       at += kLeafSpan) {
    if (MayHaveBlocks(at)) UnmapPages(LeafOf(at), sizeof(Leaf));
  }
}

bool BlockMap::Add(AddressRange block) {
  constexpr uintptr_t kLeaves = (uintptr_t{1} << cpu::kAddressBits) / kLeafSpan;
  if (block.empty() || block.end / kLeafSpan >= kLeaves) return true;
  if (leaves_.size() == 0 && !leaves_.Reset(kLeaves)) return false;
  bounds_ = bounds_.empty() ? block
                            : AddressRange{std::min(bounds_.start, block.start),
                                           std::max(bounds_.end, block.end)};
  for (uintptr_t i = block.start / kLeafSpan; i <= block.end / kLeafSpan; ++i) {
    if (leaves_[i] == nullptr) {
      leaves_[i] = static_cast<Leaf*>(MapPages(sizeof(Leaf)));
    }
    if (leaves_[i] == nullptr) return false;
  }
  Cell& first = CellOf(block.start);
  first.starts |= BitOf(block.start);
  first.marks &= ~BitOf(block.start);
  Cell& next = CellOf(block.end);
  next.marks |= BitOf(block.end) & ~next.starts;
  next.starts |= BitOf(block.end);
  uint32_t back = 0;
  for (uintptr_t page = (block.start | (kPage - 1)) + 1; page < block.end;
       page += kPage) {
    PageOf(page) |= ++back;
  }
  return true;
}

uintptr_t BlockMap::EndInPage(uintptr_t address) const {
  uint64_t starts = CellOf(address).starts & ~(2 * BitOf(address) - 1);
  uintptr_t cell = address / kCellSpan * kCellSpan;
  while (starts == 0) {
    cell += kCellSpan;
    starts = CellOf(cell).starts;
    if (cell % kPage == 0) return (starts & 1) != 0 ? cell : 0;
  }
  return cell + std::countr_zero(starts) * kWord;
}

}  // namespace heldmem

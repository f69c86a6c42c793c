// Finds the block around any address in constant time, and marks it. It takes
// two bits for each word of a heap of small blocks, and next to nothing for the
// inside of a large one. For one thread at a time.

#ifndef HELDMEM_ALLOCATOR_SCAN_BLOCK_MAP_H_
#define HELDMEM_ALLOCATOR_SCAN_BLOCK_MAP_H_

#include <bit>
#include <cstddef>
#include <cstdint>

#include "base/pages.h"
#include "platform/address_range.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {

class BlockMap {
 public:
  static constexpr uintptr_t kPage = kSmallestPageSize;
  enum PageFlag : uint32_t { kTouched = 1U << 31, kHasSample = 1U << 30 };

  BlockMap() = default;
  ~BlockMap();
  BlockMap(const BlockMap&) = delete;
  BlockMap& operator=(const BlockMap&) = delete;

  // Blocks are aligned to 8 at both ends, and do not overlap. False if there is
  // no memory.
  [[nodiscard]] bool Add(AddressRange block);

  // Covers them all.
  AddressRange bounds() const { return bounds_; }

  // The start of the block around `address`, if that is not marked; or 0.
  uintptr_t FindUnmarked(uintptr_t address) const {
    if (!bounds_.Contains(address) || LeafOf(address) == nullptr) return 0;
    uintptr_t start = LastStartInPage(address);
    if (start == 0) {
      const uintptr_t back = PageOf(address) % kHasSample;
      if (back == 0) return 0;
      start = LastStartInPage((address - back * kPage) | (kPage - 1));
    }
    return (CellOf(start).marks & BitOf(start)) == 0 ? start : 0;
  }

  void Mark(uintptr_t start) { CellOf(start).marks |= BitOf(start); }

  // Where the block around `address` ends, if that is in its page or at its
  // end; or 0.
  uintptr_t EndInPage(uintptr_t address) const;

  // A flag stays only where there are blocks nearby.
  void SetFlag(uintptr_t address, PageFlag flag) {
    if (MayHaveBlocks(address)) PageOf(address) |= flag;
  }
  bool HasFlag(uintptr_t address, PageFlag flag) const {
    return (PageOf(address) & flag) != 0;
  }

  // The same for all of one aligned stretch of kLeafSpan.
  static constexpr uintptr_t kLeafSpan = uintptr_t{1} << 30;
  bool MayHaveBlocks(uintptr_t address) const {
    return address / kLeafSpan < leaves_.size() && LeafOf(address) != nullptr;
  }

 private:
  static constexpr uintptr_t kWord = 8, kCellSpan = 64 * kWord;

  // A block ends at the next start. What is no block is a marked one.
  struct Cell {
    uint64_t starts, marks;
  };
  struct Leaf {
    Cell cells[kLeafSpan / kCellSpan];
    // Its flags, and how many pages back the block starts that reaches into it.
    uint32_t pages[kLeafSpan / kPage];
  };

  static uint64_t BitOf(uintptr_t address) {
    return uint64_t{1} << (address / kWord % 64);
  }
  Leaf* LeafOf(uintptr_t address) const {
    return leaves_.span()[address / kLeafSpan];
  }
  Cell& CellOf(uintptr_t address) const {
    return LeafOf(address)->cells[address % kLeafSpan / kCellSpan];
  }
  uint32_t& PageOf(uintptr_t address) const {
    return LeafOf(address)->pages[address % kLeafSpan / kPage];
  }

  uintptr_t LastStartInPage(uintptr_t address) const {
    uint64_t starts = CellOf(address).starts & (2 * BitOf(address) - 1);
    uintptr_t cell = address / kCellSpan * kCellSpan;
    for (; starts == 0; starts = CellOf(cell -= kCellSpan).starts) {
      if (cell % kPage == 0) return 0;
    }
    return cell + (std::bit_width(starts) - 1) * kWord;
  }

  MappedArray<Leaf*> leaves_;
  AddressRange bounds_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_BLOCK_MAP_H_

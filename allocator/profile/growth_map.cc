#include "allocator/profile/growth_map.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace heldmem {

uint64_t GrowthMap::Set(uint64_t first, uint64_t last, bool covered) {
  uint64_t changed = 0;
  while (first < last) {
    const uint64_t count = std::min(last - first, 64 - first % 64);
    const uint64_t mask = ~uint64_t{0} >> (64 - count) << first % 64;
    if (uint64_t* word =
            covered ? cells_.Make(first / 64) : cells_.Find(first / 64)) {
      const uint64_t flipped = (covered ? ~*word : *word) & mask;
      changed += std::popcount(flipped);
      *word ^= flipped;
    }
    first += count;
  }
  return changed;
}

uint64_t GrowthMap::Cover(AddressRange block, uintptr_t floor) {
  uint64_t cell = block.start >> kCellBits;
  const uint64_t last = (std::max(block.end, block.start + 1) - 1) >> kCellBits;
  const uint64_t lowest = Set(cell, cell + 1, true);
  uint64_t fresh = lowest + Set(cell + 1, last + 1, true);
  for (; lowest != 0 && cell > floor >> kCellBits &&
         Set(cell - 1, cell, true) != 0;
       --cell) {
    ++fresh;
  }
  return fresh << kCellBits;
}

void GrowthMap::Uncover(AddressRange range) {
  // Only whole cells.
  Set((range.start + (1 << kCellBits) - 1) >> kCellBits, range.end >> kCellBits,
      false);
}

void GrowthMap::UncoverFrom(uintptr_t end, uintptr_t limit) {
  if (std::exchange(last_end_, end) == end) return;
  uint64_t cell = (end + (1 << kCellBits) - 1) >> kCellBits;
  // Samples leave small gaps in what is known.
  constexpr uint64_t kStride = 1024;
  while (cell < limit >> kCellBits &&
         Set(cell, std::min(cell + kStride, limit >> kCellBits), false) != 0) {
    cell += kStride;
  }
}

}  // namespace heldmem

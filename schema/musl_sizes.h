// The sizes of the slots in musl's allocator, in units of 16 bytes.

#ifndef HELDMEM_SCHEMA_MUSL_SIZES_H_
#define HELDMEM_SCHEMA_MUSL_SIZES_H_

#include <algorithm>
#include <array>
#include <cstdint>

namespace heldmem::musl {

inline constexpr uint64_t kUnit = 16, kPage = 4096;

inline constexpr std::array<uint64_t, 48> kClasses = {
    1,    2,    3,    4,    5,    6,    7,    8,    9,    10,   12,   15,
    18,   20,   25,   31,   36,   42,   50,   63,   72,   84,   102,  127,
    146,  170,  204,  255,  292,  340,  409,  511,  584,  682,  818,  1023,
    1169, 1364, 1637, 2047, 2340, 2730, 3276, 4095, 4680, 5460, 6552, 8191};

// The least slot that has `bytes`; 0 if there is none.
constexpr uint64_t SlotOfAtLeast(uint64_t bytes) {
  const auto* found =
      std::ranges::lower_bound(kClasses, (bytes + kUnit - 1) / kUnit);
  return found == kClasses.end() ? 0 : *found * kUnit;
}

// What a block takes with its header: a slot, or pages of its own if that is
// less.
constexpr uint64_t RoundedSize(uint64_t size) {
  const uint64_t slot = SlotOfAtLeast(size + 4);
  const uint64_t pages = (size + 4 + kUnit + kPage - 1) / kPage * kPage;
  return slot == 0 ? pages : std::min(slot, pages);
}

}  // namespace heldmem::musl

#endif  // HELDMEM_SCHEMA_MUSL_SIZES_H_

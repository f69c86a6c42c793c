// The addresses from `start` up to, and not including, `end`.

#ifndef HELDMEM_PLATFORM_ADDRESS_RANGE_H_
#define HELDMEM_PLATFORM_ADDRESS_RANGE_H_

#include <algorithm>
#include <cstdint>

namespace heldmem {

struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - start; }
  bool empty() const { return start >= end; }
  bool Contains(uint64_t address) const {
    return start <= address && address < end;
  }

  // Of size 0 if they do not meet.
  AddressRange Within(AddressRange other) const {
    const uint64_t first = std::max(start, other.start);
    return {first, std::max(first, std::min(end, other.end))};
  }

  bool operator==(const AddressRange&) const = default;
};

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_ADDRESS_RANGE_H_

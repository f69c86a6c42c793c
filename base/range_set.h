// A set of addresses, as ranges. For one thread at a time.

#ifndef HELDMEM_BASE_RANGE_SET_H_
#define HELDMEM_BASE_RANGE_SET_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/pages.h"
#include "platform/address_range.h"

namespace heldmem {

class RangeSet {
 public:
  // It does not count for the queries until Sort. False if there is no memory.
  [[nodiscard]] bool Add(AddressRange range);
  void Sort();

  std::span<const AddressRange> ranges() const { return After(0); }

  bool Meets(AddressRange range) const {
    const std::span<const AddressRange> rest = After(range.start);
    return !rest.empty() && rest.front().start < range.end;
  }

  // Calls `visit` with each part of `range` that is not in the set.
  template <typename Visit>
  void ForEachGap(AddressRange range, Visit visit) const {
    for (const AddressRange& member : After(range.start)) {
      if (member.start >= range.end) break;
      if (range.start < member.start) {
        visit(AddressRange{range.start, member.start});
      }
      range.start = member.end;
    }
    if (!range.empty()) visit(range);
  }

 private:
  std::span<const AddressRange> After(uintptr_t address) const;

  MappedArray<AddressRange> ranges_;
  size_t count_ = 0;
  size_t sorted_ = 0;  // So many come first, in order and apart.
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_RANGE_SET_H_

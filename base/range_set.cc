#include "base/range_set.h"

namespace heldmem {

bool RangeSet::Add(AddressRange range) {
  if (range.empty()) return true;
  if (count_ > sorted_ && ranges_[count_ - 1].end == range.start) {
    ranges_[count_ - 1].end = range.end;
    return true;
  }
  if (count_ > sorted_ && ranges_[count_ - 1].start == range.end) {
    ranges_[count_ - 1].start = range.start;
    return true;
  }
  if (count_ == ranges_.size() && !ranges_.Grow()) return false;
  ranges_[count_++] = range;
  return true;
}

void RangeSet::Sort() {
  const std::span<AddressRange> all = ranges_.span().first(count_);
  std::ranges::sort(all, {}, &AddressRange::start);
  count_ = 0;
  for (const AddressRange range : all) {
    if (count_ > 0 && range.start <= all[count_ - 1].end) {
      all[count_ - 1].end = std::max(all[count_ - 1].end, range.end);
    } else {
      all[count_++] = range;
    }
  }
  sorted_ = count_;
}

std::span<const AddressRange> RangeSet::After(uintptr_t address) const {
  const std::span<const AddressRange> all = ranges_.span().first(sorted_);
  return {std::ranges::upper_bound(all, address, {}, &AddressRange::end),
          all.end()};
}

}  // namespace heldmem

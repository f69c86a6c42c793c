// Finds what covers an address.

#ifndef HELDMEM_REPORTS_SYMBOLS_RANGE_INDEX_H_
#define HELDMEM_REPORTS_SYMBOLS_RANGE_INDEX_H_

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace heldmem::reports {

template <typename Value>
class RangeIndex {
 public:
  struct Range {
    uint64_t start;
    uint64_t end;  // Exclusive.
    Value value;
  };

  RangeIndex() = default;
  explicit RangeIndex(std::vector<Range> ranges) : ranges_(std::move(ranges)) {
    std::ranges::stable_sort(ranges_, {}, &Range::start);
    uint64_t reach = 0;
    for (const Range& range : ranges_) {
      reach = std::max(reach, range.end);
      reach_.push_back(reach);
    }
  }

  // Of the ranges that contain `address`, the one that starts last; of those,
  // the one given last. Null if there is none.
  const Value* Find(uint64_t address) const {
    size_t i = std::ranges::upper_bound(ranges_, address, {}, &Range::start) -
               ranges_.begin();
    for (; i > 0 && reach_[i - 1] > address; --i) {
      if (ranges_[i - 1].end > address) return &ranges_[i - 1].value;
    }
    return nullptr;
  }

 private:
  std::vector<Range> ranges_;
  std::vector<uint64_t> reach_;  // The highest end so far: ranges may nest.
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SYMBOLS_RANGE_INDEX_H_

#include "allocator/snapshot/timeline.h"

#include <algorithm>
#include <cstring>

#include "allocator/snapshot/proto.h"

namespace heldmem {

void Timeline::DropOne(uint64_t now_millis) {
  constexpr uint64_t kEvenMillis = 60'000;  // Younger points are spaced alike.
  const auto cost = [&](size_t i) {
    const uint64_t gap = entries_[i + 1].millis - entries_[i - 1].millis;
    return (gap << 20) / (now_millis - entries_[i].millis + kEvenMillis);
  };
  size_t best = 1;
  for (size_t i = 2; i + 1 < count_; ++i) {
    if (cost(i) < cost(best)) best = i;
  }
  size_t start = 0;
  for (size_t i = 0; i < best; ++i) start += entries_[i].size;
  size_ -= entries_[best].size;
  memmove(bytes_ + start, bytes_ + start + entries_[best].size, size_ - start);
  std::copy(entries_ + best + 1, entries_ + count_, entries_ + best);
  --count_;
}

void Timeline::Add(const schema::TimelinePoint<schema::Borrowed>& point) {
  constexpr size_t kLargestPoint = 512;
  if (count_ > 0 && point.uptime_millis <= entries_[count_ - 1].millis) return;
  while (count_ == kMostPoints || size_ + kLargestPoint > sizeof bytes_) {
    DropOne(point.uptime_millis);
  }
  ProtoWriter proto({bytes_ + size_, kLargestPoint});
  proto.Figure(schema::field::Profile::kTimeline, point);
  if (proto.overflowed()) return;
  entries_[count_++] = {point.uptime_millis, proto.view().size()};
  size_ += proto.view().size();
}

}  // namespace heldmem

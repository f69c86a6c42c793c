#include "allocator/snapshot/timeline.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace heldmem {
namespace {

uint64_t TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
}

std::vector<uint64_t> TimesIn(const Timeline& timeline) {
  std::vector<uint64_t> times;
  for (std::string_view bytes = timeline.encoded(); !bytes.empty();) {
    EXPECT_EQ(TakeVarint(bytes) >> 3, schema::field::Profile::kTimeline);
    const uint64_t size = TakeVarint(bytes);
    std::string_view point = bytes.substr(0, size);
    EXPECT_EQ(TakeVarint(point) >> 3,
              schema::field::TimelinePoint::kUptimeMillis);
    times.push_back(TakeVarint(point));
    bytes.remove_prefix(size);
  }
  return times;
}

TEST(Timeline, KeepsItsEndsAndEveryScaleOfTime) {
  constexpr uint64_t kRest = 15'000, kEnd = 30 * uint64_t{86'400'000};
  constexpr uint64_t kLarge = uint64_t{1} << 36;
  const auto timeline = std::make_unique<Timeline>();
  for (uint64_t now = kRest; now <= kEnd; now += kRest) {
    schema::TimelinePoint<schema::Borrowed> point = {now, kLarge, kLarge,
                                                     kLarge};
    point.cgroup = {2, kLarge, kLarge, kLarge, kLarge, kLarge, kLarge, kLarge};
    timeline->Add(point);
  }
  const std::vector<uint64_t> times = TimesIn(*timeline);
  ASSERT_GT(times.size(), 60);
  EXPECT_LE(times.size(), Timeline::kMostPoints);
  EXPECT_EQ(times.front(), kRest);
  EXPECT_EQ(times.back(), kEnd);
  // A rise is judged only where no gap is 40% of the time that it covers.
  for (size_t i = 1; i < times.size(); ++i) {
    ASSERT_GT(times[i], times[i - 1]);
    EXPECT_LE(times[i] - times[i - 1],
              std::max<uint64_t>((kEnd - times[i - 1]) / 3, 2 * kRest));
  }
}

TEST(Timeline, IgnoresAPointThatIsNoLater) {
  const auto timeline = std::make_unique<Timeline>();
  for (const uint64_t millis : {5, 9, 9, 7, 12}) timeline->Add({millis});
  EXPECT_EQ(TimesIn(*timeline), std::vector<uint64_t>({5, 9, 12}));
  timeline->Clear();
  timeline->Add({1});
  EXPECT_EQ(TimesIn(*timeline), std::vector<uint64_t>({1}));
}

}  // namespace
}  // namespace heldmem

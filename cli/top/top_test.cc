#include <string>
#include <vector>

#include "cli/top/cursor.h"
#include "cli/top/live_figures.h"
#include "gtest/gtest.h"

namespace heldmem::cli {
namespace {

constexpr uint64_t kSample = 512 << 10;

struct Use {
  const char* name;
  uint64_t held;  // In samples.
  uint64_t allocated;
};

reports::Tally Samples(uint64_t count) {
  return {.objects = count,
          .bytes = count * kSample,
          .variance = static_cast<double>(count * kSample * kSample)};
}

reports::Snapshot At(uint64_t seconds, const std::vector<Use>& uses) {
  reports::Snapshot snapshot;
  snapshot.uptime_nanos = seconds * 1'000'000'000;
  snapshot.sampling.interval = kSample;
  for (const Use& use : uses) {
    reports::Stack& stack = snapshot.stacks.emplace_back();
    stack.locations = {static_cast<uint32_t>(snapshot.locations.size())};
    stack.held = Samples(use.held);
    stack.allocated = Samples(use.allocated);
    const reports::StringId name = snapshot.strings.Intern(use.name);
    snapshot.locations.emplace_back().lines = {{.name = name, .symbol = name}};
  }
  return snapshot;
}

TEST(RateMeter, ShowsGrowthOnlyBeyondSamplingError) {
  RateMeter meter;
  const auto first = meter.Read(
      At(10, {{"leak", 900, 900}, {"cache", 200, 500}, {"gone", 50, 50}}));
  EXPECT_EQ(first->rows[0].growth, std::nullopt);
  const auto second = meter.Read(
      At(20, {{"leak", 920, 920}, {"cache", 220, 900}, {"gone", 0, 50}}));
  ASSERT_EQ(second->rows.size(), 3U);
  EXPECT_EQ(second->rows[0].growth, 2.0 * kSample);
  EXPECT_EQ(second->rows[1].growth, 0.0);
  EXPECT_EQ(second->rows[1].allocation, 40.0 * kSample);
  EXPECT_EQ(second->rows[2].growth, -5.0 * kSample);
  EXPECT_EQ(second->total.allocation, 42.0 * kSample);
}

TEST(RateMeter, ForgetsWhatIsOldOrFromBeforeAnExec) {
  RateMeter meter;
  meter.Read(At(1, {{"table", 1, 1}}));
  meter.Read(At(2, {{"table", 900, 900}}));
  EXPECT_EQ(meter.Read(At(60, {{"table", 900, 900}}))->total.growth, 0.0);
  reports::Snapshot another = At(61, {{"table", 1, 1}});
  another.process.start_millis = 5;
  EXPECT_EQ(meter.Read(std::move(another))->total.growth, std::nullopt);
}

TEST(Cursor, StaysWithItsHolderAsTheOrderChanges) {
  RateMeter meter;
  const auto before =
      meter.Read(At(1, {{"a", 9, 9}, {"b", 5, 5}, {"c", 0, 7}}));
  const auto after =
      meter.Read(At(2, {{"a", 9, 9}, {"b", 50, 50}, {"c", 0, 7}}));
  Cursor cursor;
  EXPECT_EQ(cursor.Order(before->rows).size(), 2U);
  cursor.Move(before->rows, 99);
  EXPECT_EQ(cursor.Position(before->rows, cursor.Order(before->rows)), 1U);
  EXPECT_EQ(cursor.Position(after->rows, cursor.Order(after->rows)), 0U);
  cursor.Open(after->rows);
  EXPECT_EQ(cursor.opened(), "b");
  cursor.SortBy(SortKey::kName);
  EXPECT_EQ(cursor.Order(after->rows), (std::vector<size_t>{1, 0}));
}

TEST(Cursor, OpensNothingInAnEmptyTable) {
  Cursor cursor;
  cursor.Open({});
  EXPECT_EQ(cursor.opened(), std::nullopt);
}

}  // namespace

}  // namespace heldmem::cli

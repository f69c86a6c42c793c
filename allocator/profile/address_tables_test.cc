#include <algorithm>
#include <cstdint>
#include <map>
#include <random>

#include "allocator/profile/growth_map.h"
#include "allocator/profile/mapping_table.h"
#include "base/test_support.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

using MappingsByEnd = std::map<uintptr_t, DirectMapping>;

void ExpectSame(const MappingTable& table, const MappingsByEnd& plain) {
  ASSERT_EQ(table.size(), plain.size());
  uintptr_t address = 0;
  for (const auto& [end, expected] : plain) {
    const DirectMapping* found = table.FirstAfter(address);
    ASSERT_NE(found, nullptr);
    ASSERT_EQ(found->range, expected.range);
    ASSERT_EQ(found->stack, expected.stack);
    ASSERT_EQ(table.FirstAfter(end - 1), found);
    address = end;
  }
  ASSERT_EQ(table.FirstAfter(address), nullptr);
}

TEST(MappingTable, AgreesWithAPlainMap) {
  MappingTable table;
  MappingsByEnd plain;
  std::minstd_rand random(1);
  for (RecordId step = 1; step <= 30'000 && !HasFailure(); ++step) {
    const uintptr_t start = random() % 20'000;
    const DirectMapping mapping = {{start, start + 1 + random() % 6}, step, 0};
    const auto next = plain.upper_bound(start);
    if (next != plain.end() && next->second.range.start < mapping.range.end) {
      table.Remove(next->second.range.start);
      plain.erase(next);
    } else {
      ASSERT_TRUE(table.Insert(mapping));
      plain[mapping.range.end] = mapping;
    }
    if (step % 3000 == 0) table.Repair();
    if (step % 1000 == 0) ExpectSame(table, plain);
  }
  EXPECT_GT(plain.size(), 2000U);
}

TEST(MappingTable, IsUnchangedByAnInsertThatLacksMemory) {
  MappingTable table;
  const DirectMapping mapping = {{10, 20}, 1, 1};
  const bool inserted = (NoMemory(), table.Insert(mapping));
  EXPECT_FALSE(inserted);
  ExpectSame(table, {});
  ASSERT_TRUE(table.Insert(mapping));
  ExpectSame(table, {{20, mapping}});
}

constexpr uint64_t kCell = 16 << 10;
constexpr uint64_t kHeap = uint64_t{0x7f} << 40;

uint64_t At(uint64_t cell) { return kHeap + cell * kCell; }

TEST(GrowthMap, ABlockAnswersForTheFreshStretchBelowIt) {
  GrowthMap map;
  EXPECT_EQ(map.Cover({At(9), At(9) + 1}, At(2)), 8 * kCell);
  EXPECT_EQ(map.Cover({At(5), At(6)}, At(0)), 0U);
  // Across several words and blocks of the map, down to what is known.
  EXPECT_EQ(map.Cover({At(100), At(9000)}, At(0)), 8990 * kCell);
  EXPECT_EQ(map.Cover({At(8999), At(9000) + 1}, At(0)), kCell);
  EXPECT_EQ(map.Cover({At(1), At(1)}, At(0)), 2 * kCell);
}

TEST(GrowthMap, OnlyWholeCellsGrowAgain) {
  GrowthMap map;
  map.Cover({At(0), At(200)}, At(0));
  map.Uncover({At(60) + 1, At(70) - 1});
  EXPECT_EQ(map.Cover({At(0), At(200)}, At(0)), 8 * kCell);
}

TEST(GrowthMap, AHeapThatShrankIsUncoveredUpToItsLimit) {
  GrowthMap map;
  map.Cover({At(0), At(3000)}, At(0));
  map.Cover({At(3010), At(5000)}, At(3010));
  map.UncoverFrom(At(10) + 1, At(4096));
  EXPECT_EQ(map.Cover({At(4096), At(5000)}, At(4096)), 0U);
  EXPECT_EQ(map.Cover({At(0), At(4096)}, At(0)), (4096 - 11) * kCell);
}

}  // namespace
}  // namespace heldmem

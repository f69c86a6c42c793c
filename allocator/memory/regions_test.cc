#include "allocator/memory/regions.h"

#include <cstdint>
#include <string>
#include <vector>

#include "base/memory_file.h"
#include "base/test_support.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

using Kind = Region::Kind;

std::vector<Region> Read(const File& smaps) {
  StableVector<Region> regions;
  std::vector<Region> copy;
  if (ReadRegions(smaps, regions)) {
    for (uint32_t i = 0; i < regions.size(); ++i) copy.push_back(regions[i]);
  }
  regions.Clear();
  return copy;
}

TEST(ReadRegions, TakesTheFiguresUnderEachHeading) {
  const std::vector<Region> regions = Read(FileHolding(
      "7f0000000000-7f0000800000 rw-p 00000000 00:00 0 \n"
      "Size:               8192 kB\n"
      "Rss:                4100 kB\n"
      "AnonHugePages:      2048 kB\n"
      "LazyFree:             16 kB\n"
      "Swap:                 12 kB\n"
      "SwapPss:               6 kB\n"
      "VmFlags: rd wr mr mw me ac\n"
      "ffffffffff600000-ffffffffff601000 --xp 00000000 00:00 0   [vsyscall]\n"
      "Rss:                   4 kB"));
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[0].range, (AddressRange{0x7f0000000000, 0x7f0000800000}));
  EXPECT_EQ(regions[0].resident, 4100U << 10);
  EXPECT_EQ(regions[0].huge, 2048U << 10);
  EXPECT_EQ(regions[0].lazy_free, 16U << 10);
  EXPECT_EQ(regions[0].swapped, 12U << 10);
  EXPECT_EQ(regions[1].range.start, 0xffffffffff600000);
  EXPECT_EQ(regions[1].resident, 4096U);
}

TEST(ReadRegions, KnowsEachKindByItsName) {
  for (const auto& [name, kind] : std::vector<std::pair<std::string, Kind>>{
           {"", Kind::kAnonymous},
           {"[heap]", Kind::kAnonymous},
           {"[anon:mimalloc]", Kind::kAnonymous},
           {"[stack:12]", Kind::kAnonymous},
           {"[stack]", Kind::kMainStack},
           {"/memfd:java_heap (deleted)", Kind::kShared},
           {"/dev/shm/cache", Kind::kShared},
           {"/SYSV00000000 (deleted)", Kind::kShared},
           {"/opt/my app/[heap]", Kind::kFile},
           {"/" + std::string(10'000, 'x'), Kind::kFile}}) {
    const std::vector<Region> regions = Read(FileHolding(
        "1000-2000 rw-p 00000000 fe:01 42      " + name + "\nRss: 4 kB\n"));
    ASSERT_EQ(regions.size(), 1U) << name;
    EXPECT_EQ(regions[0].kind, kind) << name;
    EXPECT_EQ(regions[0].resident, 4096U) << name;
  }
}

TEST(ReadRegions, CountsARegionThatIsListedTwiceOnce) {
  const std::vector<Region> regions =
      Read(FileHolding("1000-2000 rw-p 0 00:00 0\nRss: 4 kB\n"
                       "1000-3000 rw-p 0 00:00 0\nRss: 8 kB\n"
                       "3000-4000 rw-p 0 00:00 0\nRss: 0 kB\n"));
  ASSERT_EQ(regions.size(), 2U);
  EXPECT_EQ(regions[0].resident + regions[1].resident, 4096U);
}

TEST(ReadRegions, FailsWithoutRegionsOrMemory) {
  StableVector<Region> regions;
  EXPECT_FALSE(ReadRegions(File(), regions));
  EXPECT_FALSE(ReadRegions(FileHolding("Rss: 4 kB\n"), regions));
  const File smaps = FileHolding("1000-2000 rw-p 0 00:00 0\n");
  const bool read = (NoMemory(), ReadRegions(smaps, regions));
  EXPECT_FALSE(read);
}

TEST(ReadRegions, FindsThisStackInTheKernelsList) {
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  int holders = 0;
  for (const Region& region : Read(File::Open("/proc/self/smaps"))) {
    if (!region.range.Contains(here)) continue;
    ++holders;
    EXPECT_EQ(region.kind, Kind::kMainStack);
    EXPECT_GT(region.resident, 0U);
  }
  EXPECT_EQ(holders, 1);
}

}  // namespace
}  // namespace heldmem

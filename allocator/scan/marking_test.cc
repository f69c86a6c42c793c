#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <set>
#include <vector>

#include "allocator/scan/block_map.h"
#include "allocator/scan/marker.h"
#include "base/range_set.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

// Blocks of many sizes, with gaps, that are added in no order.
struct RandomHeap {
  RandomHeap(std::mt19937_64& random, size_t count) : words(count * 80) {
    const auto end = reinterpret_cast<uintptr_t>(words.data() + words.size());
    for (auto at = reinterpret_cast<uintptr_t>(words.data());
         blocks.size() < count;) {
      const uint64_t size =
          8 * (1 + random() % (random() % 50 == 0 ? 2000 : 12));
      if (at + size > end) break;
      if (random() % 5 != 0) blocks.push_back({at, at + size});
      at += size;
    }
    std::vector<AddressRange> shuffled = blocks;
    std::ranges::shuffle(shuffled, random);
    for (const AddressRange block : shuffled) EXPECT_TRUE(map.Add(block));
    for (uintptr_t at = blocks.front().start; at < blocks.back().end + 4096;
         at += 4096) {
      map.SetFlag(at, BlockMap::kTouched);
    }
  }

  uintptr_t Around(uintptr_t address) const {
    const auto block =
        std::ranges::upper_bound(blocks, address, {}, &AddressRange::end);
    return block != blocks.end() && block->Contains(address) ? block->start : 0;
  }

  std::vector<uint64_t> words;
  std::vector<AddressRange> blocks;
  BlockMap map;
};

class Collector final : public Marker::Observer {
 public:
  uint32_t OnMarked(uintptr_t block, uint32_t trail,
                    uintptr_t /*from*/) override {
    EXPECT_TRUE(marked.insert(block).second);
    return trail;
  }
  void OnScanned(uint64_t /*bytes*/) override {}

  std::set<uintptr_t> marked;
};

AddressRange RangeOf(const std::vector<uint64_t>& words) {
  const auto start = reinterpret_cast<uintptr_t>(words.data());
  return {start, start + words.size() * 8};
}

TEST(BlockMap, FindsTheBlockAroundEveryAddress) {
  std::mt19937_64 random(1);
  const RandomHeap heap(random, 2000);
  for (uintptr_t at = heap.blocks.front().start - 64;
       at < heap.blocks.back().end + 64; at += 3) {
    ASSERT_EQ(heap.map.FindUnmarked(at), heap.Around(at));
  }
  EXPECT_EQ(heap.map.FindUnmarked(UINT64_MAX), 0U);
}

TEST(Marker, MarksExactlyWhatPlainTaggedAndUnalignedPointersReach) {
  for (int seed = 0; seed < 20; ++seed) {
    std::mt19937_64 random(seed);
    RandomHeap heap(random, 500);
    const auto any = [&] { return heap.blocks[random() % heap.blocks.size()]; };
    for (const AddressRange from : heap.blocks) {
      // Far enough apart not to overlap.
      for (uintptr_t at = from.start; at + 8 <= from.end;
           at += 8 * (3 + random() % 200)) {
        const AddressRange to = any();
        const uint64_t shift =
            at + 16 <= from.end && random() % 3 == 0 ? random() % 8 : 0;
        const uint64_t pointer =
            to.start + random() % to.size() + (shift == 0 ? random() << 48 : 0);
        if (random() % 10 != 0) {
          memcpy(reinterpret_cast<void*>(at + shift), &pointer, 8);
        }
      }
    }
    const std::vector<uint64_t> roots = {any().start, 0, any().end - 1};

    std::set<uintptr_t> expected;
    for (std::vector<AddressRange> work = {RangeOf(roots)}; !work.empty();) {
      const AddressRange range = work.back();
      work.pop_back();
      for (uintptr_t at = range.start; at + 8 <= range.end; ++at) {
        uint64_t value;
        memcpy(&value, reinterpret_cast<void*>(at), 8);
        const uintptr_t block = heap.Around(
            at % 8 == 0 ? value % (uint64_t{1} << cpu::kAddressBits) : value);
        if (block != 0 && expected.insert(block).second) {
          work.push_back(
              *std::ranges::find(heap.blocks, block, &AddressRange::start));
        }
      }
    }
    Collector collector;
    Marker marker(heap.map, collector);
    marker.MarkFrom(RangeOf(roots));
    marker.Finish();
    EXPECT_EQ(collector.marked, expected) << seed;
    EXPECT_LT(expected.size(), heap.blocks.size());
  }
}

TEST(Marker, GetsThroughAWideTree) {
  constexpr size_t kNodes = 200'000;
  std::vector<uint64_t> words(2 * kNodes);
  const uintptr_t start = RangeOf(words).start;
  BlockMap map;
  for (size_t i = 0; i < kNodes; ++i) {
    ASSERT_TRUE(map.Add({start + 16 * i, start + 16 * (i + 1)}));
    map.SetFlag(start + 16 * i, BlockMap::kTouched);
    if (i > 0) words[i - 1] = start + 16 * i;
  }
  Collector collector;
  Marker(map, collector).MarkFromBlock(start, 0);
  EXPECT_EQ(collector.marked.size(), kNodes - 1);
}

TEST(RangeSet, GivesTheGapsBetweenOverlappingRanges) {
  RangeSet set;
  for (const AddressRange range :
       {AddressRange{50, 60}, {10, 30}, {20, 25}, {30, 40}, {7, 7}}) {
    ASSERT_TRUE(set.Add(range));
  }
  set.Sort();
  std::vector<AddressRange> gaps;
  set.ForEachGap({5, 55}, [&](AddressRange gap) { gaps.push_back(gap); });
  EXPECT_EQ(gaps, (std::vector<AddressRange>{{5, 10}, {40, 50}}));
  EXPECT_TRUE(set.Meets({39, 41}));
  EXPECT_FALSE(set.Meets({40, 50}));
}

}  // namespace
}  // namespace heldmem

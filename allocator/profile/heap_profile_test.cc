#include "allocator/profile/heap_profile.h"

#include <cstdint>
#include <random>
#include <set>

#include "allocator/profile/profile_contents.h"
#include "base/hash_index.h"
#include "base/test_support.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

constexpr uint64_t kDefaultInterval = uint64_t{512} << 10;

uintptr_t Address(uint64_t index) { return 0x7f00'0000'0000 + 16 * index; }

// Does each operation to a profile and to plain maps.
class Model {
 public:
  Model(uint64_t seed, uint64_t interval) : random_(seed) {
    profile_.Configure(interval);
  }

  void Step(uint64_t addresses, int percent_records) {
    const uintptr_t address = Address(random_() % addresses);
    if (static_cast<int>(random_() % 100) < percent_records) {
      return Record(address, kNoRecord);
    }
    switch (random_() % 8) {
      case 0:
        ASSERT_TRUE(profile_.Watch(address));
        expected_.watched.insert(address);
        return;
      case 1:
      case 2:
        return Move(address, Address(random_() % addresses));
      default:
        // As free does.
        ASSERT_EQ(PassesFilter(profile_, address) && profile_.Forget(address),
                  expected_.watched.erase(address) == 1);
        expected_.held.erase(address);
    }
  }

  void Compare() {
    const ProfileContents actual = ReadContents(profile_);
    EXPECT_TRUE(actual.held == expected_.held);
    EXPECT_TRUE(actual.watched == expected_.watched);
    EXPECT_TRUE(actual.allocated == expected_.allocated);
    EXPECT_EQ(profile_.losses().samples + profile_.losses().frees, 0U);
  }

 private:
  void Record(uintptr_t address, RecordId replaces) {
    const uint64_t size = random_() % 1000;
    Frames frames(random_() % 20, kFirstOrdinaryFrame);
    frames.push_back(kFirstOrdinaryFrame + random_() % 60);
    profile_.Record({address, size, 1, 0, frames}, replaces);
    expected_.allocated[frames] += size;
    expected_.held[address] = {size, frames};
  }

  void Move(uintptr_t from, uintptr_t to) {
    const RecordId id = profile_.BeginMove(from);
    ASSERT_EQ(id != kNoRecord, expected_.held.contains(from));
    if (random_() % 3 == 0) return profile_.EndMove(id, true);
    expected_.held.erase(from);
    // Another thread may be given the old address before the move ends.
    if (random_() % 2 == 0) Record(from, kNoRecord);
    if (random_() % 2 == 0) return profile_.EndMove(id, false);
    Record(to, id);
  }

  HeapProfile profile_;
  std::mt19937_64 random_;
  ProfileContents expected_;
};

TEST(HeapProfile, AgreesWithPlainMaps) {
  for (const uint64_t interval : {uint64_t{0}, kDefaultInterval}) {
    Model model(/*seed=*/interval, interval);
    model.Compare();
    for (const uint64_t addresses : {8, 500, 20'000}) {
      for (const int percent_records : {80, 5}) {
        for (int i = 0; i < 12'000; ++i) model.Step(addresses, percent_records);
        model.Compare();
        ASSERT_FALSE(HasFailure()) << interval << ' ' << addresses;
      }
    }
  }
}

TEST(HeapProfile, AMovingBlockIsStillHeld) {
  HeapProfile profile;
  profile.Record({Address(1), 10, 1, 0, Frames{5}});
  EXPECT_NE(profile.BeginMove(Address(1)), kNoRecord);
  profile.Forget(Address(1));
  EXPECT_EQ(ReadContents(profile).held.at(Address(1)).size, 10U);
}

TEST(HeapProfile, FilterStaysSparseAsTheHeapGrowsAndEmptiesWithIt) {
  HeapProfile profile;
  profile.Configure(kDefaultInterval);
  constexpr int kProbes = 50'000;
  std::mt19937_64 random(1);
  const auto count_passes = [&](bool (FreeFilter::*test)(const void*) const) {
    int passes = 0;
    for (int i = 0; i < kProbes; ++i) {
      passes += (profile.filter().*
                 test)(reinterpret_cast<void*>(random() >> 21 << 4));
    }
    return passes;
  };
  EXPECT_EQ(count_passes(&FreeFilter::MayHold), 0);
  std::vector<uintptr_t> blocks;
  for (const size_t count : {500, 4000, 65'000}) {
    while (blocks.size() < count) {
      blocks.push_back(Address(random() >> 34));
      profile.Record({blocks.back(), 1, 1, 0, Frames{5}});
    }
    EXPECT_LT(count_passes(&FreeFilter::MayHold), kProbes / 28);
    EXPECT_LT(count_passes(&FreeFilter::LikelyHolds), kProbes / 1000);
  }
  for (const uintptr_t block : blocks) profile.Forget(block);
  EXPECT_EQ(count_passes(&FreeFilter::MayHold), 0);
}

TEST(HeapProfile, FilterStaysSparseOverAlignedHeaps) {
  constexpr uintptr_t kHeaps = 256, kUsed = 1 << 20;
  for (const uintptr_t spacing : {2 << 20, 64 << 20, 1 << 30}) {
    HeapProfile profile;
    profile.Configure(kDefaultInterval);
    std::mt19937_64 random(1);
    const auto somewhere = [&] {
      const uintptr_t heap = 0x7f00'0000'0000 + random() % kHeaps * spacing;
      return heap + random() % kUsed / 16 * 16;
    };
    for (uintptr_t i = 0; i < kHeaps * kUsed / kDefaultInterval - 1; ++i) {
      profile.Record({somewhere(), 1, 1, 0, Frames{5}});
    }
    constexpr int kProbes = 50'000;
    int passes = 0;
    for (int i = 0; i < kProbes; ++i) {
      passes += profile.filter().MayHold(reinterpret_cast<void*>(somewhere()));
    }
    EXPECT_LT(passes, kProbes / 28) << spacing;
  }
}

TEST(HeapProfile, NeighboursShareTheCacheLinesOfALargeFilter) {
  HeapProfile profile;
  profile.Configure(kDefaultInterval);
  for (uintptr_t i = 1; i <= 40'000; ++i) {
    profile.Record({i << 20, 1, 1, 0, Frames{5}});
  }
  constexpr uintptr_t kStart = 0x5555'0000'0000, kSize = 8 << 20;
  std::set<uintptr_t> lines;
  for (uintptr_t block = kStart; block < kStart + kSize; block += 16) {
    const void* byte = &profile.filter().table()->At(block);
    lines.insert(reinterpret_cast<uintptr_t>(byte) / 64);
  }
  EXPECT_LT(64 * lines.size(), kSize / 100);
}

// One of endlessly many deep stacks, which have seven beginnings.
Frames DeepStack(uint32_t number) {
  Frames frames(200, 9);
  frames.front() = 10 + number % 7;
  frames.back() = number;
  return frames;
}

TEST(HeapProfile, FoldsIdleStacksKeepingTotalsAndBoundingMemory) {
  HeapProfile profile;
  profile.Configure(kDefaultInterval);
  const size_t mapped = MappedBytes();
  constexpr uint32_t kStacks = 7 * 4000;  // 25 MB, unless folded.
  profile.Record({Address(1), 3, 1, 0, DeepStack(0)});
  for (uint32_t number = 1; number < kStacks; ++number) {
    profile.Record({Address(2), 3, 1, 0, DeepStack(number)});
    profile.Forget(Address(2));
  }
  EXPECT_LT(MappedBytes() - mapped, 6U << 20);

  const ProfileContents contents = ReadContents(profile);
  EXPECT_EQ(contents.held.at(Address(1)).frames, DeepStack(0));
  EXPECT_EQ(contents.folded_stacks + contents.allocated.size(), kStacks + 7);
  uint64_t by_innermost[7] = {};
  for (const auto& [frames, bytes] : contents.allocated) {
    by_innermost[frames.front() - 10] += bytes;
    ASSERT_TRUE(frames == DeepStack(frames.back()) ||
                frames == Frames({frames.front(), 9, 9, 9, kTruncatedFrame}));
  }
  for (const uint64_t bytes : by_innermost) EXPECT_EQ(bytes, 3 * kStacks / 7);
}

TEST(HeapProfile, StaysBoundedThoughDepthsDriftAndMix) {
  constexpr uint32_t kStacks = 100'000, kHeldEvery = 1000;
  const auto rising = [](uint32_t number) { return 20 + number / 250; };
  const auto falling = [](uint32_t number) { return 420 - number / 250; };
  const auto mixed = [](uint32_t number) -> uint32_t {
    return 8 + SpreadBits(number) % 1'000'003 % (number % 16 == 0 ? 500 : 60);
  };
  for (const auto depth_of : {+rising, +falling, +mixed}) {
    HeapProfile profile;
    profile.Configure(kDefaultInterval);
    const size_t mapped = MappedBytes();
    const auto frames_of = [&](uint32_t number) {
      Frames frames(depth_of(number), 10 + number);
      std::fill_n(frames.begin(), StackTable::kFoldedDepth, 9);
      return frames;
    };
    for (uint32_t number = 0; number < kStacks; ++number) {
      const uintptr_t address =
          Address(number % kHeldEvery == 0 ? 2 + number : 1);
      profile.Record({address, 3, 1, 0, frames_of(number)});
    }
    EXPECT_LT(MappedBytes() - mapped, 9U << 20);
    const ProfileContents contents = ReadContents(profile);
    for (uint32_t number = 0; number < kStacks; number += kHeldEvery) {
      ASSERT_EQ(contents.held.at(Address(2 + number)).frames,
                frames_of(number));
    }
  }
}

TEST(HeapProfile, PinnedStacksStayAsTheyAre) {
  HeapProfile profile;  // With no budget, every idle stack is folded at once.
  for (uint32_t number = 0; number < 3; ++number) {
    profile.Record({Address(1), 1, 1, 0, DeepStack(number)});
  }
  std::vector<Stack> before(profile.BeginRead()->stacks_end),
      after(before.size());
  ASSERT_TRUE(profile.CopyStacks(0, before));
  for (uint32_t number = 3; number < 99; ++number) {
    profile.Record({Address(1), 1, 1, 0, DeepStack(number)});
  }
  ASSERT_TRUE(profile.CopyStacks(0, after));
  for (size_t id = 1; id < before.size(); ++id) {
    ASSERT_EQ(after[id].frames, before[id].frames);
    if (after[id].vacant()) continue;
    EXPECT_EQ(StackTable::Hash(after[id].view()), before[id].hash());
  }
}

TEST(HeapProfile, StaysBoundedThoughNewStacksComeOnlyWhilePinned) {
  HeapProfile profile;
  profile.Configure(kDefaultInterval);
  const size_t mapped = MappedBytes();
  uint32_t count = 0;
  for (const uint32_t during_pin : {20'000, 1000, 1000, 1000, 20'000}) {
    ASSERT_TRUE(profile.BeginRead());
    for (uint32_t i = 0; i < during_pin; ++i) {
      profile.Record({Address(1), 3, 1, 0, DeepStack(count++)});
    }
    profile.EndRead();
  }
  EXPECT_LT(MappedBytes() - mapped, 6U << 20);

  uint64_t samples = 0;
  for (const auto& [frames, bytes] : ReadContents(profile).allocated) {
    samples += bytes / 3;
  }
  EXPECT_EQ(samples, count);
}

TEST(HeapProfile, CountsWhatItHasNoMemoryFor) {
  constexpr uint64_t kBlocks = 5000;
  for (const uint64_t recorded_before : {0, 1}) {
    HeapProfile profile;
    profile.Configure(kDefaultInterval);
    Frames frames = {5, 6};
    const auto record = [&](uint64_t index) {
      frames.back() = 6 + index % 2000;
      profile.Record({Address(index), 10, 2, 0, frames});
    };
    if (recorded_before > 0) record(0);
    {
      const NoMemory no_memory;
      for (uint64_t i = recorded_before; i < kBlocks; ++i) record(i);
    }
    const HeapProfile::Losses losses = profile.losses();
    EXPECT_GT(losses.samples, 0U);
    EXPECT_EQ(losses.bytes, 20 * losses.samples);
    EXPECT_EQ(ReadContents(profile).held.size() + losses.samples, kBlocks);

    for (uint64_t i = 0; i < kBlocks; ++i) record(i);
    EXPECT_EQ(ReadContents(profile).held.size(), kBlocks);
    EXPECT_EQ(profile.losses().samples, losses.samples);
  }
}

}  // namespace
}  // namespace heldmem

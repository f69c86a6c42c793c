// What the tables know of the past: the peak, grown buffers, and thinning.

#include <gtest/gtest.h>

#include <map>
#include <memory>
#include <random>
#include <vector>

#include "allocator/profile/heap_profile.h"
#include "allocator/profile/thinning.h"
#include "base/hash_index.h"

namespace heldmem {
namespace {

constexpr uint64_t kMiB = 1 << 20;

void Record(HeapProfile& profile, uintptr_t address, uint64_t size,
            FrameId frame, uint64_t now = 1, RecordId replaces = kNoRecord) {
  profile.Record({address, size, 1, now, {&frame, 1}}, replaces);
}

std::map<FrameId, uint64_t> PeaksOf(HeapProfile& profile) {
  std::vector<Stack> stacks(
      profile.BeginRead().value_or(HeapProfile::Extent()).stacks_end);
  EXPECT_TRUE(profile.CopyStacks(0, stacks));
  std::map<FrameId, uint64_t> peaks;
  for (const Stack& stack : stacks) {
    if (stack.peak.bytes > 0) {
      peaks[stack.frames[0]] = static_cast<uint64_t>(stack.peak.bytes);
    }
  }
  profile.EndRead();
  return peaks;
}

TEST(Peak, AgreesWithACopyTakenAtEachNewHigh) {
  HeapProfile profile;
  std::mt19937_64 random(5);  // NOLINT(bugprone-random-generator-seed)
  std::map<uintptr_t, std::pair<FrameId, uint64_t>> live;
  std::map<FrameId, uint64_t> at_peak;
  uint64_t total = 0, peak = 0;
  for (int step = 0; step < 20'000; ++step) {
    const uintptr_t address = 16 * (1 + random() % (10 + step / 100));
    if (const auto found = live.find(address); found != live.end()) {
      profile.Forget(address);
      total -= found->second.second;
      live.erase(found);
    } else {
      const auto [frame, size] =
          live[address] = {6 + random() % 30, 1 + random() % 99};
      Record(profile, address, size, frame);
      total += size;
    }
    if (total > peak) {
      peak = total;
      at_peak.clear();
      for (const auto& [key, block] : live) {
        at_peak[block.first] += block.second;
      }
    }
    if (step % 500 == 0) {
      ASSERT_EQ(PeaksOf(profile), at_peak) << step;
    }
  }
}

TEST(Peak, OfALevelThatLastsDoesNotReadHigh) {
  // A table of 200 samples, and a cache of 100 on average that turns over.
  constexpr int kRuns = 30;
  constexpr uint64_t kSize = 1024, kWeight = 512 * kSize;
  std::mt19937_64 random(5);  // NOLINT(bugprone-random-generator-seed)
  double cache = 0;
  for (int run = 0; run < kRuns; ++run) {
    HeapProfile profile;
    const auto hold = [&](uintptr_t address, FrameId frame) {
      profile.Record({address * kSize, kSize, 512, 1, {&frame, 1}});
    };
    for (uintptr_t i = 0; i < 200; ++i) hold(10'000 + i, 6);
    for (int step = 0; step < 100'000; ++step) {
      const uintptr_t slot = 1 + random() % 2000;
      profile.Forget(slot * kSize);
      if (random() % 20 == 0) hold(slot, 7);
    }
    for (uintptr_t slot = 1; slot <= 2000; ++slot) profile.Forget(slot * kSize);
    std::map<FrameId, uint64_t> peaks = PeaksOf(profile);
    EXPECT_EQ(peaks[6], 200 * kWeight);
    cache += static_cast<double>(peaks[7]) / kWeight / kRuns;
  }
  EXPECT_NEAR(cache, 100, 5);  // The highest reading averages 130.
}

TEST(Forgetting, TakesExactlyTheSamplesInARange) {
  for (const uint64_t blocks : {3, 40, 4000}) {
    HeapProfile profile;
    for (uintptr_t i = 1; i <= 5000; ++i) Record(profile, 200 * i, 1, 6);
    profile.ForgetWithin({1000, 1000 + 200 * blocks});
    for (uintptr_t i = 1; i <= 5000; ++i) {
      ASSERT_EQ(profile.BeginMove(200 * i) == kNoRecord,
                i >= 5 && i < 5 + blocks)
          << i;
    }
  }
}

BufferHistory HistoryOf(HeapProfile& profile, uintptr_t address) {
  BufferHistory history;
  profile.CopyHistory({address, kMiB, 0}, &history);
  return history;
}

TEST(BufferHistory, KeepsTheAgesOfABufferThatIsReallocated) {
  HeapProfile profile;
  Record(profile, 16, kMiB, 6);
  for (uint64_t step = 2; step <= 1000; ++step) {
    Record(profile, 16 * step, step * kMiB, 6, 10 * step,
           profile.BeginMove(16 * (step - 1)));
  }
  const BufferHistory history = HistoryOf(profile, 16'000);
  EXPECT_EQ(history.size(), 1000 * kMiB);
  uint64_t start = 0;
  for (const auto [end, born] : history.layers()) {
    EXPECT_LE(end - start, history.size() / 10);
    EXPECT_NEAR(static_cast<double>(born) / 10,
                static_cast<double>(start + end) / 2 / kMiB, 8);
    start = end;
  }
  profile.Forget(16'000);
  EXPECT_EQ(HistoryOf(profile, 16'000).size(), 0);
}

TEST(BufferHistory, FollowsACopyButNotOneOfManyBlocks) {
  HeapProfile profile;
  Record(profile, 16, 2 * kMiB, 6, 10);
  Record(profile, 32, 4 * kMiB, 6, 20);
  profile.Forget(16);
  ASSERT_EQ(HistoryOf(profile, 32).layers().size(), 2);
  EXPECT_EQ(HistoryOf(profile, 32).layers()[0].born_millis, 10);

  Record(profile, 48, 2 * kMiB, 6, 30);
  Record(profile, 64, 8 * kMiB, 6, 40);
  profile.Forget(48);
  EXPECT_EQ(HistoryOf(profile, 64).size(), 0);
}

TEST(BufferHistory, LosesItsNewestBytesWhenItShrinks) {
  BufferHistory history;
  for (uint64_t step = 1; step <= 4; ++step) history.Resize(10 * step, step);
  history.Resize(15, 9);
  ASSERT_EQ(history.layers().size(), 2);
  EXPECT_EQ(history.layers()[1].end, 15);
  EXPECT_EQ(history.layers()[1].born_millis, 2);
}

// One thread's sample points, each of which would cost 300 ns.
class ThinningTest : public testing::Test {
 protected:
  ThinningTest() { thinner_->Configure(kMiB / 2); }

  // Returns the level. The block lives until `lives` more have been allocated.
  int Point(uint64_t path, size_t size, uint64_t lives,
            uint64_t gap_nanos = 100) {
    nanos_ += gap_nanos;
    ++count_;
    const auto [first, last] = deaths_.equal_range(count_);
    for (auto death = first; death != last; ++death) {
      profile_.Forget(death->second);
    }
    deaths_.erase(first, last);
    // As with an allocator, a block that is freed at once leaves its address to
    // the next.
    const uintptr_t address =
        size * (lives == 0 && !wanders_ ? path % 7 + 1 : count_ + 7);
    int level = 0;
    if (thinner_->active()) {
      level =
          thinner_->LevelFor(SpreadBits(path), reinterpret_cast<void*>(address),
                             size, profile_.filter(), probe_);
      if (random_() % (1 << level) != 0) return level;
      thinner_->Follow(SpreadBits(path), reinterpret_cast<void*>(address),
                       probe_);
    }
    Record(profile_, address, 1, 6);
    deaths_.emplace(count_ + 1 + lives, address);
    thinner_->CountCost(300, nanos_ / 1'000'000);
    return level;
  }

  int LevelAfter(int points, uint64_t path, size_t size, uint64_t lives,
                 uint64_t gap_nanos = 1000) {
    for (int i = 0; i < points; ++i) Point(path, size, lives, gap_nanos);
    return Point(path, size, lives, gap_nanos);
  }

  std::unique_ptr<Thinner> thinner_ = std::make_unique<Thinner>();
  HeapProfile profile_;
  Thinner::Probe probe_ = {};
  std::multimap<uint64_t, uintptr_t> deaths_;
  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed)
  uint64_t nanos_ = 0;
  uint64_t count_ = 0;
  bool wanders_ = false;
};

TEST_F(ThinningTest, ThinsAsMuchAsOnePercentTakesAndOnlyWhereItIsHot) {
  EXPECT_EQ(LevelAfter(2000, 1, kMiB / 2, 0, 50'000), 0);
  EXPECT_NEAR(LevelAfter(30'000, 1, kMiB / 2, 0, 5000), 3, 1);
  EXPECT_EQ(Point(2, kMiB / 2, 0), 0);
  EXPECT_EQ(LevelAfter(2000, 1, kMiB / 2, 0, 200'000), 0);
}

TEST_F(ThinningTest, KnowsThousandsOfPathsAtOnce) {
  std::vector<uint64_t> paths(2000);
  for (uint64_t& path : paths) path = random_();
  int thinned = 0;
  for (int round = 0; round < 50; ++round) {
    thinned = 0;
    for (const uint64_t path : paths) {
      thinned += Point(path, kMiB / 2, 0, 1000) > 0;
    }
  }
  EXPECT_GT(thinned, 1950);
}

TEST_F(ThinningTest, LeavesBlocksThatAreHeld) {
  EXPECT_EQ(LevelAfter(30'000, 1, kMiB / 2, 100), 0);
  EXPECT_TRUE(thinner_->active());
}

TEST_F(ThinningTest, StopsWhenAPathBeginsToKeepItsBlocks) {
  EXPECT_GT(LevelAfter(30'000, 1, kMiB / 2, 0), 3);
  EXPECT_EQ(LevelAfter(500, 1, kMiB / 2, 10'000), 0);
}

TEST_F(ThinningTest, SparesABurstFromItsFirstBlock) {
  EXPECT_GT(LevelAfter(60'000, 1, kMiB / 2, 0), 3);
  for (int i = 0; i < 500; ++i) ASSERT_EQ(Point(1, kMiB / 2, 10'000), 0) << i;
}

TEST_F(ThinningTest, StillThinsChurnThatNeverReusesAnAddress) {
  wanders_ = true;
  LevelAfter(60'000, 1, kMiB / 2, 0);
  int spared = 0;
  for (int i = 0; i < 10'000; ++i) spared += Point(1, kMiB / 2, 0) == 0;
  EXPECT_LE(spared, 25);
}

TEST_F(ThinningTest, NoSampleStandsForMoreThan32MiB) {
  EXPECT_EQ(LevelAfter(30'000, 1, 8 * kMiB, 0), 2);
  EXPECT_EQ(Point(1, 17 * kMiB, 0), 0);
}

}  // namespace

}  // namespace heldmem

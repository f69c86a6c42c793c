#include <pthread.h>
#include <signal.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <random>
#include <thread>
#include <vector>

#include "allocator/profile/heap_profile.h"
#include "allocator/profile/profile_contents.h"
#include "base/test_support.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

// A block's address gives its size and stack, so a mixture of two shows.
uint64_t SizeAt(uintptr_t address) { return address / 16 % 500; }

Frames FramesAt(uintptr_t address) {
  Frames frames(8 + address / 16 % 9, 7);
  frames.back() = SizeAt(address);
  return frames;
}

void RecordAt(HeapProfile& profile, uintptr_t address) {
  profile.Record({address, SizeAt(address), 1, 0, FramesAt(address)});
}

void ExpectUnmixed(const ProfileContents& contents) {
  for (const auto& [address, block] : contents.held) {
    ASSERT_EQ(block.size, SizeAt(address));
    ASSERT_EQ(block.frames, FramesAt(address));
  }
}

// Reads as a snapshot does, while other threads write.
void ReadPinned(HeapProfile& profile) {
  const HeapProfile::Extent extent = profile.BeginRead().value();
  std::vector<LiveBlock> blocks(extent.blocks_end);
  std::vector<Stack> stacks(extent.stacks_end);
  ASSERT_TRUE(profile.CopyBlocks(0, blocks) && profile.CopyStacks(0, stacks));
  for (const LiveBlock& block : blocks) {
    if (!block.held() || block.stack >= stacks.size()) continue;
    ASSERT_TRUE(std::ranges::equal(stacks[block.stack].view(),
                                   FramesAt(block.address)));
  }
  profile.EndRead();
}

TEST(Concurrency, ThreadsRecordForgetAndRead) {
  constexpr uintptr_t kThreads = 3;
  constexpr uintptr_t kBlocksEach = 4000;
  HeapProfile profile;  // With no budget, stacks are folded all the time.
  std::atomic<int> running = kThreads;
  std::atomic<uint64_t> allocated = 0;
  std::vector<std::jthread> threads;
  for (uintptr_t number = 1; number <= kThreads; ++number) {
    threads.emplace_back([&, first = number << 32] {
      for (uintptr_t i = 0; i < kBlocksEach; ++i) {
        RecordAt(profile, first + 16 * i);
        allocated += SizeAt(first + 16 * i);
        // Each odd block is freed, while the filter grows under the reader.
        const uintptr_t old = first + 16 * (i / 2 | 1);
        if (i % 4 == 3 && PassesFilter(profile, old)) profile.Forget(old);
      }
      --running;
    });
  }
  while (running > 0 && !HasFailure()) ReadPinned(profile);
  threads.clear();

  const ProfileContents contents = ReadContents(profile);
  ExpectUnmixed(contents);
  EXPECT_EQ(contents.held.size(), kThreads * kBlocksEach * 3 / 4);
  uint64_t total = 0;
  for (const auto& [frames, bytes] : contents.allocated) total += bytes;
  EXPECT_EQ(total, allocated);
}

// A thread that changes a profile for ever, and can be stopped in mid-change.
class Churn {
 public:
  static constexpr uintptr_t kFirst = 1 << 20;
  static constexpr uintptr_t kBlocks = 700;

  explicit Churn(HeapProfile& profile)
      : handler_([this, &profile] { Handle(profile); }),
        thread_([this, &profile](const std::stop_token& stop) {
          std::minstd_rand random(1);
          while (!stop.stop_requested()) {
            RecordAt(profile, kFirst + 16 * (random() % kBlocks));
            profile.Forget(kFirst + 16 * (random() % kBlocks));
            ++rounds_;
          }
        }) {}

  // Runs `in_handler` in a handler that has interrupted a change.
  void Interrupt(std::function<void()> in_handler) {
    in_handler_ = std::move(in_handler);
    do {
      for (const int start = rounds_; rounds_ < start + 2;) usleep(50);
      state_ = kSignalled;
      pthread_kill(thread_.native_handle(), SIGUSR1);
      while (state_ == kSignalled) usleep(50);
    } while (state_ == kMissed);
  }

  void Resume() { state_ = kResumed; }

 private:
  enum State { kSignalled, kMissed, kStopped, kResumed };

  void Handle(const HeapProfile& profile) {
    if (state_ != kSignalled || !profile.InterruptedOnThisThread()) {
      state_ = kMissed;
      return;
    }
    in_handler_();
    state_ = kStopped;
    while (state_ == kStopped) usleep(50);
  }

  std::function<void()> in_handler_;
  std::atomic<State> state_ = kResumed;
  std::atomic<int> rounds_ = 0;
  OnSignal handler_;
  std::jthread thread_;
};

TEST(Concurrency, AHandlerInsideTheTablesDefersFreesAndCountsLosses) {
  HeapProfile profile;
  RecordAt(profile, 16);
  RecordAt(profile, 32);
  const Frames frames = {5};
  {
    Churn churn(profile);
    churn.Interrupt([&] {
      profile.Forget(16);
      profile.Record({48, 100, 3, 0, frames});
    });
    churn.Resume();
  }
  const ProfileContents contents = ReadContents(profile);
  EXPECT_FALSE(contents.held.contains(16));
  EXPECT_TRUE(contents.held.contains(32));
  EXPECT_FALSE(contents.held.contains(48));
  EXPECT_EQ(profile.losses().samples, 1U);
  EXPECT_EQ(profile.losses().bytes, 300U);
  EXPECT_EQ(profile.losses().frees, 0U);
}

TEST(Concurrency, ADeferredFreeStillEndsAWatch) {
  HeapProfile profile;
  ASSERT_TRUE(profile.Watch(16));
  std::atomic<bool> told = false;
  {
    Churn churn(profile);
    churn.Interrupt([&] { told = profile.Forget(16); });
    churn.Resume();
  }
  EXPECT_TRUE(told);
  EXPECT_FALSE(profile.Forget(16));
}

void ExpectRepaired(HeapProfile& profile) {
  const ProfileContents inherited = ReadContents(profile);
  ExpectUnmixed(inherited);
  EXPECT_TRUE(inherited.held.contains(16));

  for (uintptr_t i = 0; i < Churn::kBlocks; ++i) {
    profile.Forget(Churn::kFirst + 16 * i);
    RecordAt(profile, 2 * Churn::kFirst + 16 * i);
  }
  const ProfileContents later = ReadContents(profile);
  ExpectUnmixed(later);
  EXPECT_EQ(later.held.size(), Churn::kBlocks + 1);
}

TEST(Concurrency, AChildForkedInMidChangeRepairsTheTables) {
  WatchForksOnce();
  HeapProfile profile;
  RecordAt(profile, 16);
  Churn churn(profile);
  for (int i = 0; i < 60 && !HasFailure(); ++i) {
    churn.Interrupt([] {});
    EXPECT_TRUE(PassesInChild([&] { ExpectRepaired(profile); }));
    churn.Resume();
  }
}

}  // namespace
}  // namespace heldmem

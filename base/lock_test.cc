#include "base/lock.h"

#include <pthread.h>
#include <signal.h>

#include <atomic>
#include <chrono>
#include <latch>
#include <thread>
#include <vector>

#include "base/fork.h"
#include "base/test_support.h"
#include "gtest/gtest.h"

namespace heldmem {
namespace {

using enum Lock::Result;

// So long that a test which waits it out is killed first.
constexpr uint32_t kEndlessPatience = 3'600'000;

// Another thread holds `lock` while this lives.
class HeldElsewhere {
 public:
  explicit HeldElsewhere(Lock& lock)
      : thread_([&] {
          const LockGuard guard(lock);
          held_.count_down();
          done_.wait();
        }) {
    held_.wait();
  }
  ~HeldElsewhere() { done_.count_down(); }

 private:
  std::latch held_{1};
  std::latch done_{1};
  std::jthread thread_;
};

TEST(Lock, ExcludesOtherThreads) {
  Lock lock(LockRank::kHeapProfile, kEndlessPatience);
  int count = 0;
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 5000; ++i) {
        const LockGuard guard(lock);
        const int before = count;
        if (i % 500 == 0) std::this_thread::yield();
        if (guard) count = before + 1;
      }
    });
  }
  threads.clear();
  EXPECT_EQ(count, 20'000);
}

TEST(Lock, FailsInAHandlerThatInterruptedTheHolder) {
  Lock lock(LockRank::kHeapProfile, kEndlessPatience);
  std::atomic<Lock::Result> in_handler = kAcquired;
  const OnSignal handler([&] { in_handler = lock.Acquire(); });
  ASSERT_EQ(lock.Acquire(), kAcquired);
  raise(SIGUSR1);
  EXPECT_EQ(in_handler, kFailed);
  EXPECT_TRUE(lock.HeldByThisThread());
  lock.Release();
  EXPECT_FALSE(lock.HeldByThisThread());
}

TEST(Lock, GivesUpOnAStuckHolderUntilItMoves) {
  Lock lock(LockRank::kHeapProfile, /*patience_millis=*/100);
  {
    const HeldElsewhere holder(lock);
    EXPECT_FALSE(lock.HeldByThisThread());
    // If each of these waited, the test would be killed.
    for (int i = 0; i < 10'000; ++i) ASSERT_EQ(lock.Acquire(), kFailed);
  }
  EXPECT_EQ(lock.Acquire(), kAcquired);
}

TEST(Lock, GivesUpOnAStuckHolderUnderATimersSignals) {
  Lock lock(LockRank::kHeapProfile, /*patience_millis=*/100);
  const HeldElsewhere holder(lock);
  const OnSignal handler([] {});
  std::atomic<Lock::Result> result = kAcquired;
  std::jthread waiter([&] { result = lock.Acquire(); });
  while (result != kFailed) {
    pthread_kill(waiter.native_handle(), SIGUSR1);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_FALSE(lock.HeldByThisThread());
}

TEST(Lock, ChildTakesOverFromAThreadThatStayedBehind) {
  WatchForksOnce();
  Lock lock(LockRank::kHeapProfile, kEndlessPatience);
  const HeldElsewhere holder(lock);
  EXPECT_TRUE(PassesInChild([&] {
    ASSERT_EQ(lock.Acquire(), kTakenOver);
    lock.Release();
    EXPECT_EQ(lock.Acquire(), kAcquired);
  }));
}

TEST(LockDeathTest, ChecksTheOrder) {
  Lock outer(LockRank::kCodeMap), inner(LockRank::kHeapProfile);
  {
    const LockGuard first(outer), second(inner);
    EXPECT_TRUE(first && second);
  }
  const LockGuard guard(inner);
  // A fork would not count as holding it.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(outer.Acquire(), "check failed: .*base/lock.cc.*HoldsLockAfter");
}

TEST(Fork, ChildHasItsOwnEpochAndProcessLocal) {
  WatchForksOnce();
  const uint16_t epoch = ForkEpoch();
  static constinit ProcessLocal<int> local;
  local.WipeInChildren();
  *local = 7;
  EXPECT_TRUE(PassesInChild([&] {
    EXPECT_NE(ForkEpoch(), epoch);
    EXPECT_EQ(*local, 0);
    EXPECT_FALSE(BorrowsParentMemory());
  }));
  EXPECT_EQ(ForkEpoch(), epoch);
  EXPECT_EQ(*local, 7);
}

}  // namespace
}  // namespace heldmem

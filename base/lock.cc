#include "base/lock.h"

#include <algorithm>
#include <span>

#include "base/check.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

constexpr uint64_t kSleepers = 1;
constexpr int kEpochShift = 48;
constexpr int kSpins = 64;

// No wait counts for more than a nap, so that a stopped or frozen process keeps
// its patience.
constexpr uint32_t kNapMillis = 50;

uint64_t ThisHolder() {
  return uint64_t{ForkEpoch()} << kEpochShift | ThreadPointer();
}

// For the checks: who holds a lock of each rank, as ThisHolder says it. Bare
// threads have no thread-local storage to keep that in. They order nothing.
std::atomic<uint64_t> rank_holders[static_cast<int>(LockRank::kCount)];

bool HoldsLockAfter(LockRank rank) {
  return std::ranges::any_of(
      std::span(rank_holders).subspan(static_cast<int>(rank) + 1),
      [](uint64_t holder) { return holder == ThisHolder(); });
}

void NoteHolder(LockRank rank, uint64_t holder) {
  rank_holders[static_cast<int>(rank)].store(holder, std::memory_order_relaxed);
}

}  // namespace

Lock::Result Lock::Acquire() {
  HELDMEM_CHECK(!HoldsLockAfter(rank_));
  uint64_t free = 0;
  const Result result = holder_.compare_exchange_strong(
                            free, ThisHolder(), std::memory_order_acquire)
                            ? Result::kAcquired
                            : AcquireContended();
  if (result != Result::kFailed) {
    turn_.store(turn_.load(std::memory_order_relaxed) + 1,
                std::memory_order_relaxed);
    if (kChecksAreOn) NoteHolder(rank_, ThisHolder());
  }
  return result;
}

Lock::Result Lock::AcquireContended() {
  NoticeForkEarly();
  const uint64_t self = ThisHolder();
  uint64_t sleepers = 0;
  uint64_t waited_nanos = 0;
  for (int attempt = 0;; ++attempt) {
    uint64_t holder = holder_.load(std::memory_order_relaxed);
    const uint32_t turn = turn_.load(std::memory_order_relaxed);
    if (holder >> kEpochShift != self >> kEpochShift) {
      if (!holder_.compare_exchange_strong(holder, self | sleepers,
                                           std::memory_order_acquire)) {
        continue;
      }
      return holder == 0 ? Result::kAcquired : Result::kTakenOver;
    }
    if ((holder & ~kSleepers) == self ||
        turn == stuck_turn_.load(std::memory_order_relaxed)) {
      return Result::kFailed;
    }
    if (attempt < kSpins) {
      cpu::Relax();
    } else if (holder_.compare_exchange_strong(holder, holder | kSleepers,
                                               std::memory_order_relaxed)) {
      sleepers = kSleepers;
      const uint64_t start = MonotonicNanos();
      FutexWait(&holder_, static_cast<uint32_t>(holder | kSleepers),
                kNapMillis);
      // A timer's signals may cut every nap short.
      waited_nanos +=
          std::min(MonotonicNanos() - start, kNapMillis * kNanosPerMilli);
      if (turn != turn_.load(std::memory_order_relaxed)) {
        waited_nanos = 0;
      } else if (waited_nanos >= patience_millis_ * kNanosPerMilli) {
        stuck_turn_.store(turn, std::memory_order_relaxed);
      }
    }
  }
}

void Lock::Release() {
  if (kChecksAreOn) NoteHolder(rank_, 0);
  if (holder_.exchange(0, std::memory_order_release) & kSleepers) {
    FutexWake(&holder_, 1);
  }
}

bool Lock::HeldByThisThread() const {
  return (holder_.load(std::memory_order_relaxed) & ~kSleepers) == ThisHolder();
}

}  // namespace heldmem

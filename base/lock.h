// The library's one kind of lock, and the order in which locks are taken.

#ifndef HELDMEM_BASE_LOCK_H_
#define HELDMEM_BASE_LOCK_H_

#include <atomic>
#include <cstdint>

namespace heldmem {

// Every lock. A thread that holds one may take only those after it. No lock is
// held across fork; see fork.h.
enum class LockRank : uint8_t {
  kLimitWatch,  // May be held while a snapshot is awaited.
  kTimeline,
  kRuntimeFrames,
  kCodeMap,  // Watches a library's link_map in the heap profile.
  kHeapProfile,
  kCount
};

// A mutex that cannot hang the host. Acquiring it fails, rather than waits,
// when a signal handler has interrupted the holder on this thread, or when the
// holder has not moved for seconds (a handler suspended it, or jumped away). A
// forked child takes it over from a thread that did not come along.
class Lock {
 public:
  enum class Result : uint8_t {
    kAcquired,
    kTakenOver,  // Acquired, but what it guards may be half changed.
    kFailed,
  };

  constexpr explicit Lock(LockRank rank, uint32_t patience_millis = 3000)
      : rank_(rank), patience_millis_(patience_millis) {}

  Result Acquire();
  void Release();
  bool HeldByThisThread() const;

 private:
  Result AcquireContended();

  // Zero when free. Otherwise the holder's fork epoch and thread pointer, with
  // bit 0 set if a thread may be asleep on the low half.
  std::atomic<uint64_t> holder_ = 0;
  // Counts acquisitions, so that waiters can tell a busy lock from a stuck one.
  std::atomic<uint32_t> turn_ = 1;
  // The turn that a waiter gave up on, so that later ones need not wait.
  std::atomic<uint32_t> stuck_turn_ = 0;
  const LockRank rank_;
  const uint32_t patience_millis_;
};

// Holds a lock while it lives, if it converts to true.
class LockGuard {
 public:
  explicit LockGuard(Lock& lock) : lock_(lock), result_(lock.Acquire()) {}
  ~LockGuard() {
    if (*this) lock_.Release();
  }
  LockGuard(const LockGuard&) = delete;
  LockGuard& operator=(const LockGuard&) = delete;

  explicit operator bool() const { return result_ != Lock::Result::kFailed; }
  bool taken_over() const { return result_ == Lock::Result::kTakenOver; }

 private:
  Lock& lock_;
  const Lock::Result result_;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_LOCK_H_

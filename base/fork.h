// Lets a forked child tell that it is one.
//
// No lock is held across fork. Another library's fork handler may wait for a
// thread that is allocating, so holding one could deadlock, and raw forks run
// no handlers at all. The child instead takes over abandoned locks; see Lock.

#ifndef HELDMEM_BASE_FORK_H_
#define HELDMEM_BASE_FORK_H_

#include <cstddef>
#include <cstdint>

#include "platform/cpu.h"

namespace heldmem {

// Starts watching for forks; `in_child` then runs in each child of fork().
// Takes a lock of libc's, so it must not be called from inside malloc.
void WatchForks(void (*in_child)());

// Never 0, and differs between a process and each of its ancestors.
uint16_t ForkEpoch();

// When the program started or the process was forked; for a child of a raw
// fork, when we first noticed.
struct ProcessStart {
  uint64_t wall_nanos;
  uint64_t monotonic_nanos;
  // That of the process that ran the program, which its forks inherit.
  uint64_t family_wall_nanos;
};
ProcessStart ThisProcessStart();
// Makes it now, for a process that is attached to.
void RestartProcessClock();

// CoarseMillis, but later in a forked child than any reading in its parent. So
// it tells what the child made from what it inherited.
uint64_t BirthMillis();
uint64_t FirstOwnBirthMillis();
inline bool IsInherited(uint64_t birth_millis) {
  return birth_millis < FirstOwnBirthMillis();
}

// Before Linux 4.14 a child learns of the fork only from our handler. Call this
// before waiting for another thread, in case an earlier handler is the caller.
void NoticeForkEarly();

// Whether the calling thread is between the first and the last handlers of a
// fork. Not for a bare thread.
bool IsInsideFork();

// True in a child of vfork, which must leave its parent's state alone.
bool BorrowsParentMemory();

// Makes whole pages of static storage zero again in every forked child.
void WipeInChildren(void* pages, size_t size);

// A static T that is all zero bytes in every new process.
template <typename T>
class alignas(cpu::kLargestPageSize) ProcessLocal {
 public:
  // Call once, at start-up.
  void WipeInChildren() { heldmem::WipeInChildren(this, sizeof *this); }

  T& operator*() { return value_; }
  T* operator->() { return &value_; }

 private:
  // A loader may align it only to the page size that is in use.
  static_assert(sizeof(T) <= 4096);

  T value_ = {};
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_FORK_H_

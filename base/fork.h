// Lets a forked child tell that it is one.
//
// No lock is held across fork. Another library's fork handler may wait for a
// thread that is allocating, so holding one could deadlock, and raw forks run
// no handlers at all. The child instead takes over abandoned locks; see Lock.

#ifndef HELDMEM_BASE_FORK_H_
#define HELDMEM_BASE_FORK_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace heldmem {

// Starts watching for forks; `in_child` then runs in each child of fork().
// Takes a lock of libc's, so it must not be called from inside malloc.
void WatchForks(void (*in_child)());

// Never 0, and differs between a process and each of its ancestors.
uint16_t ForkEpoch();

// Before Linux 4.14 a child learns of the fork only from our handler. Call this
// before waiting for another thread, in case an earlier handler is the caller.
void NoticeForkEarly();

// Whether the calling thread is between the first and the last handlers of a
// fork. Not for a bare thread.
bool IsInsideFork();

// True in a child of vfork, which must leave its parent's state alone.
bool BorrowsParentMemory();

namespace internal {
inline constexpr size_t kProcessLocalBytes = 2048;
void* ProcessLocalBytes();
}  // namespace internal

// A T of zero bytes that is zero again in every forked child. There is room for
// one such object.
template <typename T>
T& ProcessLocal() {
  static_assert(sizeof(T) <= internal::kProcessLocalBytes &&
                std::is_trivially_destructible_v<T>);
  return *static_cast<T*>(internal::ProcessLocalBytes());
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_FORK_H_

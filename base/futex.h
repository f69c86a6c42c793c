// Sleeping on a word. A wait may end early, so callers test the word again.

#ifndef HELDMEM_BASE_FUTEX_H_
#define HELDMEM_BASE_FUTEX_H_

#include <linux/futex.h>
#include <time.h>

#include <climits>
#include <cstdint>

#include "platform/syscall.h"

namespace heldmem {

// Sleeps while the 32 bits at `word` equal `expected`, for `millis` at most.
// Returns 0 or a negated errno value. Not a private futex, because the kernel's
// wake-up at a thread's end is not.
inline int64_t FutexWait(const void* word, uint32_t expected, uint64_t millis) {
  const timespec timeout = {static_cast<time_t>(millis / 1000),
                            static_cast<int64_t>(millis % 1000 * 1'000'000)};
  return Syscall(SYS_futex, word, FUTEX_WAIT, expected, &timeout);
}

inline void FutexWake(const void* word, int waiters = INT_MAX) {
  Syscall(SYS_futex, word, FUTEX_WAKE, waiters);
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_FUTEX_H_

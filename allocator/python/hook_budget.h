// How much time the hooks in Python's allocator may take: 1% of the time for
// which the process runs or sleeps.

#ifndef HELDMEM_ALLOCATOR_PYTHON_HOOK_BUDGET_H_
#define HELDMEM_ALLOCATOR_PYTHON_HOOK_BUDGET_H_

#include <sys/resource.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/clock.h"
#include "platform/syscall.h"

namespace heldmem {

// For one thread at a time.
class HookBudget {
 public:
  // The nanoseconds that have been earned since the last call.
  uint64_t Collect() {
    constexpr uint64_t kRestMillis = 8;
    const uint64_t millis = CoarseMillis();
    if (millis < millis_ + kRestMillis) return 0;
    rusage usage = {};
    Syscall(SYS_getrusage, RUSAGE_SELF, &usage);
    const uint64_t used =
        Advance(cpu_nanos_, NanosOf(usage.ru_utime) + NanosOf(usage.ru_stime));
    const uint64_t passed = Advance(millis_, millis) * kNanosPerMilli;
    // Waiting for a CPU is not sleeping.
    const bool slept = Advance(sleeps_, usage.ru_nvcsw) > 0;
    return (slept ? std::max(passed, used) : used) / 100;
  }

 private:
  static uint64_t NanosOf(timeval time) {
    return time.tv_sec * kNanosPerSecond + time.tv_usec * 1000;
  }

  // A forked child's counts start again.
  static uint64_t Advance(uint64_t& count, uint64_t now) {
    return now - std::min(now, std::exchange(count, now));
  }

  uint64_t millis_ = 0, cpu_nanos_ = 0, sleeps_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PYTHON_HOOK_BUDGET_H_

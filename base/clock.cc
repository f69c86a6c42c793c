#include "base/clock.h"

#include <atomic>

#include "platform/syscall.h"

namespace heldmem {
namespace {

std::atomic<ClockFunction> vdso_clock = nullptr;  // It orders nothing.

uint64_t Nanos(clockid_t clock) {
  timespec time = {};
  if (const ClockFunction read = vdso_clock.load(std::memory_order_relaxed)) {
    read(clock, &time);
  } else {
    Syscall(SYS_clock_gettime, clock, &time);
  }
  return time.tv_sec * kNanosPerSecond + time.tv_nsec;
}

}  // namespace

void UseVdsoClock(ClockFunction clock_gettime) { vdso_clock = clock_gettime; }

uint64_t CoarseMillis() {
  return Nanos(CLOCK_MONOTONIC_COARSE) / kNanosPerMilli;
}

uint64_t MonotonicNanos() { return Nanos(CLOCK_MONOTONIC); }

uint64_t MonotonicMillis() { return MonotonicNanos() / kNanosPerMilli; }

uint64_t ThreadNanos(int thread) {
  constexpr int kPerThreadSchedulerClock = 6;
  return Nanos(~thread * 8 + kPerThreadSchedulerClock);
}

uint64_t WallNanos() { return Nanos(CLOCK_REALTIME); }

}  // namespace heldmem

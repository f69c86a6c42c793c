#include "base/clock.h"

#include "platform/syscall.h"

namespace heldmem {
namespace {

ClockFunction vdso_clock = nullptr;

uint64_t Nanos(clockid_t clock) {
  timespec time = {};
  if (vdso_clock != nullptr) {
    vdso_clock(clock, &time);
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

uint64_t WallNanos() { return Nanos(CLOCK_REALTIME); }

}  // namespace heldmem

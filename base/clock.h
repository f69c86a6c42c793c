// Clocks that a program cannot fake, for any thread and any context.

#ifndef HELDMEM_BASE_CLOCK_H_
#define HELDMEM_BASE_CLOCK_H_

#include <time.h>

#include <cstdint>

namespace heldmem {

using ClockFunction = int (*)(clockid_t, timespec*);

// Makes the clocks below call the kernel's vDSO. libc's clock_gettime would do
// the same, but programs replace it to fake the time. Null makes them ask the
// kernel.
void UseVdsoClock(ClockFunction clock_gettime);

// Time since boot, good to a few milliseconds, and very cheap.
uint64_t CoarseMillis();

uint64_t MonotonicNanos();
uint64_t MonotonicMillis();

// For how long a thread of this process has run, by default the caller; 0 if it
// has ended. It takes a system call.
uint64_t ThreadNanos(int thread = 0);

// Time since 1970.
uint64_t WallNanos();

inline constexpr uint64_t kNanosPerMilli = 1'000'000;
inline constexpr uint64_t kNanosPerSecond = 1'000'000'000;

}  // namespace heldmem

#endif  // HELDMEM_BASE_CLOCK_H_

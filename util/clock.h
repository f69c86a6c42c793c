// Clocks, in milliseconds.

#ifndef HELDMEM_UTIL_CLOCK_H_
#define HELDMEM_UTIL_CLOCK_H_

#include <cstdint>
#include <ctime>

namespace heldmem::inline util {

inline int64_t NowMillis(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace heldmem::inline util

#endif  // HELDMEM_UTIL_CLOCK_H_

// Clocks, in milliseconds.

#ifndef HELDMEM_REPORTS_UTIL_CLOCK_H_
#define HELDMEM_REPORTS_UTIL_CLOCK_H_

#include <cstdint>
#include <ctime>

namespace heldmem::reports {

inline int64_t NowMillis(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_UTIL_CLOCK_H_

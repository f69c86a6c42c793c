// Bounds a long loop of a snapshot's by the time for which it has run, and ends
// it when the program is waiting for our threads to stop.

#ifndef HELDMEM_ALLOCATOR_BACKEND_WORK_BUDGET_H_
#define HELDMEM_ALLOCATOR_BACKEND_WORK_BUDGET_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "allocator/threads/own_threads.h"
#include "base/clock.h"

namespace heldmem {

class WorkBudget {
 public:
  explicit WorkBudget(uint64_t millis) : nanos_left_(millis * kNanosPerMilli) {}

  // Call it every few microseconds of work. Once false, it stays so.
  bool Allows() {
    if (++calls_ % kCallsPerReading == 0) {
      const uint64_t before = std::exchange(last_nanos_, MonotonicNanos());
      nanos_left_ -=
          std::min({last_nanos_ - before, kLongestStep, nanos_left_});
      if (MustStop()) nanos_left_ = 0;
    }
    return !spent();
  }

  uint64_t nanos_left() const { return nanos_left_; }
  bool spent() const { return nanos_left_ == 0; }

 private:
  static constexpr uint32_t kCallsPerReading = 16;
  // In a longer one the thread was not running. A busy machine should not
  // change the figures.
  static constexpr uint64_t kLongestStep = kNanosPerMilli;

  uint64_t nanos_left_;
  uint64_t last_nanos_ = MonotonicNanos();
  uint32_t calls_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_WORK_BUDGET_H_

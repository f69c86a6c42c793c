// Bounds a long loop of a snapshot's by the time for which it has run. It ends
// when the program is waiting for our threads to stop.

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
  explicit WorkBudget(uint64_t millis)
      : nanos_(millis * kNanosPerMilli), awaited_nanos_(nanos_) {}

  // For a walk whose rest can be estimated. It is cut short if the program
  // cannot go on without the snapshot.
  static WorkBudget ForWalk(uint64_t millis) {
    WorkBudget budget(millis);
    budget.awaited_nanos_ = 10 * kNanosPerMilli;
    budget.ShortenIfAwaited();
    return budget;
  }

  // Call it every few microseconds of work. Once false, it stays so.
  bool Allows() {
    if (++calls_ % kCallsPerReading == 0) {
      const uint64_t before = std::exchange(last_nanos_, MonotonicNanos());
      used_nanos_ += std::min(last_nanos_ - before, kLongestStep);
      ShortenIfAwaited();
      if (MustStop()) nanos_ = 0;
    }
    return !spent();
  }

  uint64_t used_nanos() const { return used_nanos_; }
  uint64_t nanos_left() const { return nanos_ - std::min(nanos_, used_nanos_); }
  bool spent() const { return used_nanos_ >= nanos_; }

 private:
  static constexpr uint32_t kCallsPerReading = 16;
  // In a longer one the thread was not running. A busy machine should not
  // change the figures.
  static constexpr uint64_t kLongestStep = kNanosPerMilli;

  void ShortenIfAwaited() {
    if (IsAwaited(Job::kWriter)) nanos_ = std::min(nanos_, awaited_nanos_);
  }

  uint64_t nanos_;
  uint64_t awaited_nanos_;
  uint64_t used_nanos_ = 0;
  uint64_t last_nanos_ = MonotonicNanos();
  uint32_t calls_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_WORK_BUDGET_H_

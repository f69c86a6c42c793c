// Decides when Python's allocator is hooked. Any hook there costs about 6 ns a
// call, which is up to a third of a program that only makes objects.
//
// Events that we see anyway cut the run into segments. Of every 2^level of
// those, one is picked at random and watched, and its samples weigh 2^level
// times as much. The level follows from the past alone, so sums stay unbiased.
//
// A watched segment is sampled more densely at first, in stages, so that it
// yields about one sample. Samples are then nearly independent, as their
// variances assume. One that goes on for too long is given up at the toss of a
// coin, and weighs double if it is not.

#ifndef HELDMEM_ALLOCATOR_PYTHON_DUTY_CYCLE_H_
#define HELDMEM_ALLOCATOR_PYTHON_DUTY_CYCLE_H_

#include <cstdint>

namespace heldmem {

// For one thread at a time.
class DutyCycle {
 public:
  struct alignas(4) Stage {
    bool is_watched = true;
    uint8_t level = 0;
    uint8_t boost = 0;     // Its bytes count 2^this times towards a sample.
    uint8_t segments = 1;  // Those that are not watched come in runs.
  };

  // What has happened since the last call.
  struct Progress {
    uint64_t cost_nanos;
    uint64_t budget_nanos;
    uint64_t random;
  };

  Stage NextSegment(const Progress& progress);
  // Within a watched segment, after BytesOfStage.
  Stage NextStage(const Progress& progress);

  static uint64_t BytesOfStage(Stage stage, uint64_t interval) {
    return interval >> stage.boost;
  }

 private:
  static constexpr int kMostLevel = 6, kMostLevelAfterTosses = 12;
  // The past is forgotten beyond this much budget. It is also the first credit.
  static constexpr uint64_t kMemoryNanos = 600'000;
  static constexpr uint64_t kNanosPerToss = 2'000'000;

  void Count(const Progress& progress);
  int AffordableLevel() const;

  Stage stage_;
  uint8_t level_ = 0;  // Of this round of segments.
  uint32_t segments_left_ = 0, watched_segment_ = 0;
  // What watching everything would have cost, and what was allowed.
  uint64_t full_cost_ = 0, budget_ = kMemoryNanos / 2;
  uint64_t cost_since_toss_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PYTHON_DUTY_CYCLE_H_

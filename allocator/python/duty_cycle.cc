#include "allocator/python/duty_cycle.h"

#include <algorithm>
#include <bit>

namespace heldmem {

void DutyCycle::Count(const Progress& progress) {
  full_cost_ += progress.cost_nanos << stage_.level;
  cost_since_toss_ += progress.cost_nanos;
  budget_ += progress.budget_nanos;
}

int DutyCycle::AffordableLevel() const {
  return static_cast<int>(std::bit_width(full_cost_ / budget_));
}

DutyCycle::Stage DutyCycle::NextSegment(const Progress& progress) {
  Count(progress);
  if (segments_left_ == 0) {
    level_ = std::min(AffordableLevel(), kMostLevel);
    segments_left_ = 1U << level_;
    watched_segment_ = progress.random % segments_left_;
    for (; budget_ > kMemoryNanos; budget_ /= 2) full_cost_ /= 2;
  }
  cost_since_toss_ = 0;
  // Segments are numbered downwards.
  const uint32_t before_watched = segments_left_ - 1 - watched_segment_;
  const uint32_t run = watched_segment_ >= segments_left_
                           ? segments_left_
                           : std::max(before_watched, 1U);
  segments_left_ -= run;
  return stage_ = {before_watched == 0, level_, level_,
                   static_cast<uint8_t>(run)};
}

DutyCycle::Stage DutyCycle::NextStage(const Progress& progress) {
  Count(progress);
  if (stage_.boost > 0) --stage_.boost;
  if (cost_since_toss_ >= kNanosPerToss && AffordableLevel() > stage_.level) {
    cost_since_toss_ = 0;
    stage_.is_watched =
        progress.random % 2 == 0 && ++stage_.level <= kMostLevelAfterTosses;
  }
  return stage_;
}

}  // namespace heldmem

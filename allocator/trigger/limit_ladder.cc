#include "allocator/trigger/limit_ladder.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace heldmem {
namespace {

constexpr uint64_t kRungsPerMille[] = {800, 900, 950, 975, 990};
constexpr int kRungs = std::size(kRungsPerMille);

// Rungs count again once use has fallen below them, after a rest that doubles
// each time. A spike that has passed needs no rest, the first few times.
constexpr uint64_t kFirstRestMillis = 10'000;
constexpr int kMostDoublings = 6;
constexpr uint64_t kSpikeOverPerMille = 600;
constexpr int kFreeSpikes = 2;
constexpr uint64_t kCalmMillis = 3'600'000;  // After this it all starts afresh.

uint64_t PerMille(uint64_t bytes, uint64_t parts) {
  return bytes / 1000 * parts;
}

}  // namespace

bool LimitLadder::Climb(uint64_t used, uint64_t limit, uint64_t now_millis) {
  const bool raised = limit > std::exchange(limit_, limit);
  int reached = 0;
  while (reached < kRungs && used >= PerMille(limit, kRungsPerMille[reached])) {
    ++reached;
  }

  const uint64_t rested = now_millis - climbed_millis_;
  if (reached > rungs_climbed_) {
    if (std::exchange(descending_, false)) {
      descents_ = std::min(descents_ + 1, kMostDoublings);
    }
    if (rested > kCalmMillis) descents_ = 0;
    rungs_climbed_ = reached;
    climbed_millis_ = now_millis;
    return true;
  }
  const bool spike_is_over =
      descents_ < kFreeSpikes && used < PerMille(limit, kSpikeOverPerMille);
  if (reached < rungs_climbed_ &&
      (raised || spike_is_over || rested >= kFirstRestMillis << descents_)) {
    rungs_climbed_ = reached;
    // One descent may pass several rungs, and take several readings.
    descending_ = true;
  }
  return false;
}

uint64_t LimitLadder::Room(uint64_t used, uint64_t limit) const {
  if (rungs_climbed_ == kRungs) return limit;
  const uint64_t next = PerMille(limit, kRungsPerMille[rungs_climbed_]);
  return next - std::min(next, used);
}

}  // namespace heldmem

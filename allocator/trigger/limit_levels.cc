#include "allocator/trigger/limit_levels.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "schema/limit.h"

namespace heldmem {
namespace {

constexpr uint64_t kLevelsPerMille[] = {schema::kNearPerMille, 900, 950, 975,
                                        990};
constexpr int kLevels = std::size(kLevelsPerMille);

// Levels count again once use has fallen below them, after a rest that doubles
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

bool LimitLevels::Reach(uint64_t used, uint64_t limit, uint64_t now_millis) {
  // It wavers with the swap that others take.
  const bool raised = limit - limit / 32 > std::exchange(limit_, limit);
  int reached = 0;
  while (reached < kLevels &&
         used >= PerMille(limit, kLevelsPerMille[reached])) {
    ++reached;
  }

  const uint64_t rested = now_millis - reached_millis_;
  if (reached > levels_reached_) {
    if (std::exchange(descending_, false)) {
      descents_ = std::min(descents_ + 1, kMostDoublings);
    }
    if (rested > kCalmMillis) descents_ = 0;
    levels_reached_ = reached;
    reached_millis_ = now_millis;
    return true;
  }
  const bool spike_is_over =
      descents_ < kFreeSpikes && used < PerMille(limit, kSpikeOverPerMille);
  if (reached < levels_reached_ &&
      (raised || spike_is_over || rested >= kFirstRestMillis << descents_)) {
    levels_reached_ = reached;
    // One descent may pass several levels, and take several readings.
    descending_ = true;
  }
  return false;
}

uint64_t LimitLevels::Room(uint64_t used, uint64_t limit) const {
  if (levels_reached_ == kLevels) return limit;
  const uint64_t next = PerMille(limit, kLevelsPerMille[levels_reached_]);
  return next - std::min(next, used);
}

}  // namespace heldmem

#include "allocator/trigger/limit_ladder.h"

#include <algorithm>
#include <iterator>

namespace heldmem {
namespace {

constexpr uint64_t kRungsPerMille[] = {800, 900, 950, 975, 990};
constexpr int kRungs = std::size(kRungsPerMille);

constexpr uint64_t kFirstRestMillis = 10'000;
constexpr int kMostDoublings = 6;
constexpr uint64_t kCalmMillis =
    3'600'000;  // After this the rest is short again.

}  // namespace

uint64_t LimitLadder::RungBytes(int rung) const {
  return limit_ / 1000 * kRungsPerMille[rung];
}

bool LimitLadder::Climb(uint64_t used, uint64_t limit, uint64_t now_millis) {
  const bool raised = limit > limit_;
  limit_ = limit;
  int reached = 0;
  while (reached < kRungs && used >= RungBytes(reached)) ++reached;

  const uint64_t rested = now_millis - climbed_millis_;
  if (reached > rungs_climbed_) {
    if (rested > kCalmMillis) descents_ = 0;
    rungs_climbed_ = reached;
    climbed_millis_ = now_millis;
    return true;
  }
  if (reached < rungs_climbed_ &&
      (raised || rested >= kFirstRestMillis << descents_)) {
    rungs_climbed_ = reached;
    descents_ = std::min(descents_ + 1, kMostDoublings);
  }
  return false;
}

uint64_t LimitLadder::Room(uint64_t used) const {
  if (rungs_climbed_ == kRungs) return limit_;
  const uint64_t next = RungBytes(rungs_climbed_);
  return next - std::min(next, used);
}

}  // namespace heldmem

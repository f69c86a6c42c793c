#include "allocator/trigger/limit_plan.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace heldmem {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;

// About twice as fast as one thread can touch fresh pages.
constexpr uint64_t kFastestBytesPerMilli = 4 * kMiB;

// A writer that takes longer is stuck, and must not slow the program for good.
constexpr uint64_t kPatienceMillis = 1500;
constexpr uint64_t kRecentMillis = 10'000;

uint64_t Excess(uint64_t a, uint64_t b) { return a - std::min(a, b); }

// A health check that starts in a full container is not what fills it.
uint64_t LeastToBeBlamed(const Pressure& pressure, uint64_t age_millis) {
  constexpr uint64_t kBriefMillis = 10'000;
  return pressure.all_processes / (age_millis < kBriefMillis ? 10 : 100);
}

}  // namespace

// Short only while use makes new highs, so that hovering costs little.
uint64_t LimitPlanner::ShortestRest(uint64_t used, const ProcessState& now) {
  constexpr uint64_t kRisingMillis = 2, kCalmMillis = 100;
  const bool rising = used > recent_peak_ + kMiB || !now.has_thread;
  if (rising || now.age_millis > recent_peak_millis_ + kRecentMillis) {
    recent_peak_ = used;
    recent_peak_millis_ = now.age_millis;
  }
  shortest_rest_millis_ =
      rising ? kRisingMillis
             : std::min(shortest_rest_millis_ * 5 / 4 + 1, kCalmMillis);
  return shortest_rest_millis_;
}

LimitPlan LimitPlanner::Plan(const std::optional<Pressure>& pressure,
                             const ProcessState& now) {
  LimitPlan plan;
  plan.rise_bytes = std::max(16 * kMiB, now.held / 16);
  const uint64_t stride =
      Excess(now.demand, std::exchange(last_demand_, now.demand));
  if (!pressure) return plan;

  const uint64_t limit = pressure->limit;
  const uint64_t used = std::min(pressure->used, limit);
  const uint64_t headroom = limit - used;
  const uint64_t growth_until_blamed =
      Excess(LeastToBeBlamed(*pressure, now.age_millis), pressure->own);
  // A little would only bring each snapshot twice.
  const uint64_t uncertain =
      pressure->uncertain > limit / 128 ? pressure->uncertain : 0;
  const uint64_t at_most = std::min(used + uncertain, limit);
  auto& [sure, possible] = levels_[pressure->kills];
  if (growth_until_blamed == 0) {
    const bool surely = sure.Reach(used, limit, now.age_millis);
    const bool possibly = possible.Reach(at_most, limit, now.age_millis);
    // Writing must not be what brings the kill.
    plan.wants_snapshot = (surely || possibly) &&
                          (!pressure->kills || headroom >= now.snapshot_bytes);
  }
  uint64_t room =
      std::max(std::min(sure.Room(used, limit), possible.Room(at_most, limit)),
               growth_until_blamed);
  if (plan.wants_snapshot && !now.is_writing) {
    outruns_at_ = used + Excess(headroom, now.snapshot_bytes) / 2;
  }
  if (!now.is_writing) written_millis_ = wanted_millis_;
  if (plan.wants_snapshot) wanted_millis_ = now.age_millis;
  if ((plan.wants_snapshot || now.is_writing) &&
      now.age_millis < wanted_millis_.value_or(0) + kPatienceMillis) {
    // What was just asked for has yet to be touched.
    plan.outruns_snapshot =
        used + stride >= outruns_at_ || (plan.wants_snapshot && now.is_writing);
    plan.is_last_chance =
        used + stride + now.snapshot_bytes >=
            std::midpoint(outruns_at_, limit) &&
        (!written_millis_ || now.age_millis > *written_millis_ + kRecentMillis);
    room = std::min(room, Excess(outruns_at_, used));
  }

  // A little of it may be sampling error.
  const uint64_t untouched =
      std::min(pressure->untouched, Excess(now.demand, pressure->own));
  plan.wants_thread =
      pressure->threads > 1 ||
      untouched > std::max(headroom, std::min(32 * kMiB, limit / 8));

  const uint64_t uncommitted =
      plan.wants_thread ? room : Excess(room, untouched);
  plan.rise_bytes = std::clamp(uncommitted / 4, kMiB / 2, plan.rise_bytes);
  plan.fall_bytes = std::max(limit / 8, kMiB);
  // Either may rise while the other stands still.
  plan.thread_rest_millis = std::clamp(
      room / kFastestBytesPerMilli,
      ShortestRest(std::midpoint(used, at_most), now), plan.rest_millis);
  plan.rest_millis = std::max<uint64_t>(plan.thread_rest_millis, 200);
  return plan;
}

}  // namespace heldmem

#include "reports/analysis/interval.h"

#include <algorithm>
#include <cmath>

#include "reports/analysis/allocator_state.h"

namespace heldmem::reports {
namespace {

constexpr double kZ = 1.96;

// What was missed may be small blocks, whatever was seen, and each byte of
// those adds the interval T to the variance V. So the truth exceeds the
// estimate by at most the root d of d^2 = z^2 (V + T d).
double MostMissed(double variance, double interval) {
  const double shift = kZ * kZ * interval / 2;
  return shift + kZ * std::sqrt(variance + shift * interval / 2);
}

// What was overcounted can only be like the samples. The estimate is as precise
// as a Poisson count of E^2/V, whose lower bound is a gamma quantile, here by
// Wilson and Hilferty's cube. The extra third of a count keeps coverage from
// dipping below 94% when one sample is all there is.
double MostOvercounted(double bytes, double variance) {
  // Less than a byte, and the count might overflow.
  if (bytes == 0 || variance < 0.1) return 0;
  const double count = bytes * bytes / variance;
  const double shape = count + 1.0 / 3;
  const double root = 1 - 1 / (9 * shape) - kZ / (3 * std::sqrt(shape));
  return bytes * (1 - shape / count * root * root * root);
}

uint64_t ToBytes(double value) {
  return static_cast<uint64_t>(std::clamp(std::ceil(value), 0.0, 0x1p63));
}

// The most that `tally` can hold: what the allocator counts, less the least
// that all the other stacks hold.
std::optional<uint64_t> RoomFor(const Snapshot& snapshot, const Tally& tally) {
  if (snapshot.sampling.goes_beyond_malloc) return std::nullopt;
  const std::optional<uint64_t> counted = CountedInUse(snapshot.allocator);
  // Few tallies get further, so adding up the others stays cheap.
  if (!counted ||
      (tally.coarsest_interval == 0 && tally.bytes < *counted / 20)) {
    return counted;
  }
  const Tally all = TotalOf(snapshot, View::kHeld);
  if (tally.bytes > all.bytes || tally.observed_bytes > all.observed_bytes) {
    return counted;
  }
  const uint64_t others = std::max(
      all.observed_bytes - tally.observed_bytes,
      ToBytes(static_cast<double>(all.bytes - tally.bytes) -
              3 * std::sqrt(std::max(0.0, all.variance - tally.variance))));
  return *counted - std::min(*counted, others);
}

}  // namespace

Estimate EstimateBytes(const Tally& tally, uint64_t interval) {
  const uint64_t bytes = tally.bytes;
  const uint64_t above =
      ToBytes(MostMissed(tally.variance, static_cast<double>(interval)));
  const uint64_t below =
      ToBytes(MostOvercounted(static_cast<double>(bytes), tally.variance));
  const uint64_t unobserved = bytes - std::min(tally.observed_bytes, bytes);
  return {bytes, bytes - std::min(below, unobserved), bytes + above};
}

Estimate EstimateIn(const Snapshot& snapshot, View view, const Tally& tally) {
  const bool measured = TraitsOf(view).accuracy == Accuracy::kMeasured;
  Estimate estimate =
      EstimateBytes(tally, measured ? 0 : snapshot.sampling.interval);
  if (tally.coarsest_interval != 0) {
    estimate.high = std::max(
        estimate.high, EstimateBytes(tally, tally.coarsest_interval).high);
  }
  if (view == View::kHeld && estimate.high > estimate.bytes) {
    // Less room than `low` means that the program freed much meanwhile.
    const std::optional<uint64_t> room = RoomFor(snapshot, tally);
    if (room && *room >= tally.observed_bytes &&
        (*room >= estimate.low || tally.coarsest_interval != 0)) {
      // The count has headers too, so the truth lies somewhat below it.
      const uint64_t slack = std::min((estimate.bytes - estimate.low) / 4,
                                      *room - tally.observed_bytes);
      estimate.low = std::min(estimate.low, *room - slack);
      estimate.high = std::max(estimate.bytes, std::min(estimate.high, *room));
    }
  }
  return estimate;
}

}  // namespace heldmem::reports

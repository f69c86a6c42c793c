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
  if (tally.coarsest_interval == 0) return estimate;

  uint64_t high = EstimateBytes(tally, tally.coarsest_interval).high;
  const AllocatorInfo& allocator = snapshot.allocator;
  const Arena arenas = SumOfArenas(allocator);
  if (view == View::kHeld && !allocator.arenas.empty() && !arenas.is_estimate) {
    high = std::min(high, arenas.in_use + allocator.direct_bytes);
  }
  estimate.high = std::max(estimate.high, high);
  return estimate;
}

}  // namespace heldmem::reports

#include "reports/analysis/interval.h"

#include <algorithm>
#include <cmath>

namespace heldmem::reports {
namespace {

constexpr double kZ = 1.96;

// A score interval. If the truth were d bytes from the estimate, in samples
// that each add `weight` to the variance per byte, the variance would be
// V + weight * d. The bounds are the two roots of d^2 = z^2 (V + weight * d);
// `sign` picks one.
double Offset(double variance, double weight, double sign) {
  const double shift = kZ * kZ * weight / 2;
  return shift + sign * kZ * std::sqrt(variance + shift * weight / 2);
}

uint64_t ToBytes(double value) {
  return static_cast<uint64_t>(std::clamp(std::ceil(value), 0.0, 0x1p63));
}

}  // namespace

Estimate EstimateBytes(const Tally& tally, uint64_t interval) {
  const uint64_t bytes = tally.bytes;
  if (interval == 0) return {bytes, bytes, bytes};
  // What was missed may be small blocks, whatever was seen: their weight is the
  // interval. What was overcounted can only be like the samples.
  const double missed_weight = static_cast<double>(interval);
  const double seen_weight =
      bytes == 0 ? 0 : tally.variance / static_cast<double>(bytes);
  const uint64_t above = ToBytes(Offset(tally.variance, missed_weight, +1));
  const uint64_t below = ToBytes(-Offset(tally.variance, seen_weight, -1));
  const uint64_t low = std::max(bytes - std::min(below, bytes),
                                std::min(tally.observed_bytes, bytes));
  return {bytes, low, bytes + above};
}

}  // namespace heldmem::reports

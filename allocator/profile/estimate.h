// What a set of samples says about the blocks that they were drawn from. Sums
// stay exact up to 2^53 bytes when every block is recorded.

#ifndef HELDMEM_ALLOCATOR_PROFILE_ESTIMATE_H_
#define HELDMEM_ALLOCATOR_PROFILE_ESTIMATE_H_

#include <cstdint>

namespace heldmem {

struct Estimate {
  double bytes = 0;
  double objects = 0;
  double variance = 0;    // Of `bytes`.
  uint64_t observed = 0;  // The sampled blocks' own bytes.

  // One block that stands for `scale` like it; see sampler.h.
  static Estimate OfSample(uint64_t size, double scale) {
    const auto bytes = static_cast<double>(size);
    return {bytes * scale, scale, bytes * bytes * scale * (scale - 1), size};
  }

  // These samples, kept by a further chance of one in `weight`.
  Estimate Weighted(double weight) const {
    return {bytes * weight, objects * weight,
            weight * (variance + bytes * bytes * (weight - 1)), observed};
  }

  Estimate& operator+=(const Estimate& other) {
    bytes += other.bytes;
    objects += other.objects;
    variance += other.variance;
    observed += other.observed;
    return *this;
  }

  // Rounding leaves nothing behind when the last sample goes.
  Estimate& operator-=(const Estimate& other) {
    bytes -= other.bytes;
    objects -= other.objects;
    variance = variance > other.variance ? variance - other.variance : 0;
    observed -= other.observed;
    if (objects < 0.5 || bytes < 0) *this = {};
    return *this;
  }
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_ESTIMATE_H_

// The peak of a sampled total, without the luck of being the highest reading.
//
// Each sample adds a noise Z of random sign and of its own variance. The total
// X then gives two readings, X + Z and X - Z, whose errors are uncorrelated.
// Each picks a moment, and the other says what was held then. What is sampled
// at both moments, and what is exact, comes out as it is.

#ifndef HELDMEM_ALLOCATOR_PROFILE_FAIR_PEAK_H_
#define HELDMEM_ALLOCATOR_PROFILE_FAIR_PEAK_H_

#include "allocator/profile/estimate.h"

namespace heldmem {

// Needs a FloatGuard.
class FairPeak {
 public:
  // `total` includes `sample`. Pass the same `heads` to Drop.
  void Hold(double total, const Estimate& sample, bool heads) {
    noise_ += NoiseOf(sample, heads);
    readings_[0].Offer(total + noise_, total - noise_);
    readings_[1].Offer(total - noise_, total + noise_);
  }
  void Drop(const Estimate& sample, bool heads) {
    noise_ -= NoiseOf(sample, heads);
  }
  void DropAll() { noise_ = 0; }

  double bytes() const { return (readings_[0].other + readings_[1].other) / 2; }

 private:
  struct Reading {
    double highest = 0;
    double other = 0;  // The other reading at that moment.

    void Offer(double own, double others) {
      if (own >= highest + 1) *this = {own, others};
    }
  };

  // The fraction is close to the square root of `missed`, which needs libm.
  static double NoiseOf(const Estimate& sample, bool heads) {
    const double missed = 1 - 1 / sample.objects;
    const double size = sample.bytes * missed * (3 + missed) / (1 + 3 * missed);
    return heads ? size : -size;
  }

  double noise_ = 0;
  Reading readings_[2];
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_FAIR_PEAK_H_

// Picks the blocks to record.
//
// Sample points fall on the stream of allocated bytes as a Poisson process with
// a mean gap of T bytes, and a block is sampled if one falls in it. So a block
// of s bytes is sampled with probability p = 1 - exp(-s/T), whatever came
// before it. Counting it 1/p times makes every sum unbiased, and s^2 (1-p) /
// p^2 is an unbiased estimate of what it adds to the sum's variance.

#ifndef HELDMEM_ALLOCATOR_PROFILE_SAMPLER_H_
#define HELDMEM_ALLOCATOR_PROFILE_SAMPLER_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "platform/cpu.h"

namespace heldmem {

namespace internal {
// Bytes up to and including the next sample point. A new thread's is 0.
extern constinit thread_local uint64_t sample_countdown;
}  // namespace internal

// The fast path: counts `size` bytes, and says whether to call TakeSamplePoint.
[[gnu::always_inline]] inline bool ReachesSamplePoint(size_t size) {
  return __builtin_expect(cpu::CountDown(internal::sample_countdown, size),
                          false);
}

// Sets the mean gap; 0 samples every block, and no value samples none. Call
// before any thread reaches a sample point.
void ConfigureSampler(std::optional<uint64_t> interval, uint64_t seed);

// While it is suspended no block is sampled, and it may be configured again.
void SuspendSampler(bool suspended);

// Draws the next sample point, and says whether the block is to be recorded.
bool TakeSamplePoint(size_t size);

// True with probability 2^-level. Only after TakeSamplePoint.
bool KeepsThinnedSample(int level);

// Random bits from this thread's stream.
uint64_t SamplerRandom();

// Gives a forked child's thread other sample points than its parent's.
void ReseedSampler(uint64_t seed);

// 1/p for a block of `size` bytes. Needs a FloatGuard.
float SampleScale(size_t size);

// This thread's allocations are not counted while it lives.
class SamplingPause {
 public:
  SamplingPause()
      : saved_(std::exchange(internal::sample_countdown, kFarOff)) {}
  ~SamplingPause() { internal::sample_countdown = saved_; }
  SamplingPause(const SamplingPause&) = delete;
  SamplingPause& operator=(const SamplingPause&) = delete;

  bool saw_allocation() const { return internal::sample_countdown != kFarOff; }

 private:
  static constexpr uint64_t kFarOff = UINT64_MAX / 2;

  uint64_t saved_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_SAMPLER_H_

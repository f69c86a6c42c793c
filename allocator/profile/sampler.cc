#include "allocator/profile/sampler.h"

#include <array>
#include <atomic>
#include <bit>
#include <numbers>

namespace heldmem {

constinit thread_local uint64_t internal::sample_countdown = 0;

namespace {

// With sampling off, impossible sizes must still take the slow path, which sets
// errno for the backends that do not.
constexpr uint64_t kGapWhenOff = uint64_t{1} << 40;

constexpr uint64_t kGapWhenSuspended = 4096;

constinit std::optional<uint64_t> mean_gap;
std::atomic<bool> is_suspended = false;  // Clearing it publishes `mean_gap`.
std::atomic<uint64_t> next_seed = 0;     // Gives each thread its own stream.
constinit thread_local uint64_t random_state = 0;  // 0 until seeded.

// SplitMix64.
uint64_t Scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}
uint64_t NextRandom() { return Scramble(random_state += 0x9e3779b97f4a7c15); }

// The next three spare every process from loading libm.

// ln(x) for x from 1 to 2.
constexpr double Log(double x) {
  const double z = (x - 1) / (x + 1);
  double sum = 0;
  for (int power = 31; power > 0; power -= 2) sum = sum * z * z + 2. / power;
  return z * sum;
}

// -ln(bits / 2^64) in units of 2^-32, good to 2e-7. In integers, so that a
// sample point that is thinned out need not guard the floating-point state.
uint64_t MinusLog(uint64_t bits) {
  constexpr int kKnotBits = 7;
  struct Knot {
    uint32_t log;
    uint32_t half_reciprocal;
  };
  static constexpr auto kKnots = [] {
    std::array<Knot, 1 << kKnotBits> knots = {};
    for (size_t i = 0; i < knots.size(); ++i) {
      const double x = 1 + static_cast<double>(i) / knots.size();
      knots[i] = {static_cast<uint32_t>(Log(x) * 0x1p32),
                  static_cast<uint32_t>(0x1p31 / x)};
    }
    return knots;
  }();
  constexpr auto kLog2 = static_cast<uint64_t>(std::numbers::ln2 * 0x1p32) + 1;

  const int halvings = std::countl_zero(bits | 2) + 1;
  const uint64_t fraction = bits << halvings >> 32;
  const Knot knot = kKnots[fraction >> (32 - kKnotBits)];
  const uint64_t rest =
      fraction % (1 << (32 - kKnotBits)) * knot.half_reciprocal >> 31;
  return halvings * kLog2 - (knot.log + rest - (rest * rest >> 33));
}

// 1 - exp(-x) for x from 0 to 20, good to 1e-8.
double ChanceOfEvent(double x) {
  int halvings = 0;
  while (x > 1. / 16) {
    x /= 2;
    ++halvings;
  }
  double chance =
      x * (1 - x * (1. / 2 - x * (1. / 6 - x * (1. / 24 - x * (1. / 120)))));
  for (; halvings > 0; --halvings) chance *= 2 - chance;
  return chance;
}

// An exponential variate, rounded up, so that P(gap <= s) is exactly p.
uint64_t DrawGap() {
  const __uint128_t gap = __uint128_t{MinusLog(NextRandom())} * *mean_gap;
  return static_cast<uint64_t>(gap >> 32) + 1;
}

}  // namespace

void ConfigureSampler(std::optional<uint64_t> interval, uint64_t seed) {
  mean_gap = interval;
  ReseedSampler(seed);
}

void SuspendSampler(bool suspended) {
  is_suspended.store(suspended, std::memory_order_release);
}

void ReseedSampler(uint64_t seed) {
  next_seed.store(Scramble(seed), std::memory_order_relaxed);
  random_state = 0;
  internal::sample_countdown = 0;
}

bool TakeSamplePoint(size_t size) {
  uint64_t& countdown = internal::sample_countdown;
  if (is_suspended.load(std::memory_order_acquire)) {
    // As a new thread, once it goes on.
    countdown = kGapWhenSuspended;
    random_state = 0;
    return false;
  }
  if (!mean_gap || *mean_gap == 0) {
    countdown = mean_gap ? 0 : kGapWhenOff;
    return mean_gap.has_value();
  }
  if (random_state == 0) {
    // A thread's first block came here for want of a countdown, not by chance.
    random_state =
        Scramble(next_seed.fetch_add(1, std::memory_order_relaxed)) | 1;
    countdown = DrawGap();
    if (!ReachesSamplePoint(size)) return false;
  }
  countdown = DrawGap();
  return true;
}

uint64_t SamplerRandom() {
  // A thread that has no stream yet must still start its own.
  return random_state != 0
             ? NextRandom()
             : Scramble(next_seed.fetch_add(1, std::memory_order_relaxed));
}

bool KeepsThinnedSample(int level) {
  return (NextRandom() & ((uint64_t{1} << level) - 1)) == 0;
}

[[gnu::noinline]] float SampleScale(size_t size) {
  const uint64_t gap = mean_gap.value_or(0);
  if (size == 0 || size >= 20 * gap) return 1;
  return static_cast<float>(
      1 / ChanceOfEvent(static_cast<double>(size) / static_cast<double>(gap)));
}

}  // namespace heldmem

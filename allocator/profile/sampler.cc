#include "allocator/profile/sampler.h"

#include <atomic>
#include <bit>
#include <numbers>

#include "base/float_guard.h"

namespace heldmem {

constinit thread_local uint64_t internal::sample_countdown = 0;

namespace {

// With sampling off, impossible sizes must still take the slow path, which sets
// errno for the backends that do not.
constexpr uint64_t kGapWhenOff = uint64_t{1} << 40;

constinit std::optional<uint64_t> mean_gap;
std::atomic<uint64_t> next_seed = 0;  // Gives each thread its own stream.
constinit thread_local uint64_t random_state = 0;  // 0 until seeded.

// SplitMix64.
uint64_t Scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}
uint64_t NextRandom() { return Scramble(random_state += 0x9e3779b97f4a7c15); }

// The next two spare every process from loading libm. Both are good to 1e-8.

// ln(x) for a positive, normal x.
double Log(double x) {
  const auto bits = std::bit_cast<uint64_t>(x);
  const int exponent = static_cast<int>(bits >> 52) - 1023;
  const auto mantissa =
      std::bit_cast<double>(bits << 12 >> 12 | uint64_t{1023} << 52);
  // ln(m / sqrt(2)) = 2 atanh(z).
  const double z =
      (mantissa - std::numbers::sqrt2) / (mantissa + std::numbers::sqrt2);
  const double y = z * z;
  return (exponent + 0.5) * std::numbers::ln2 +
         z * (2 + y * (2. / 3 + y * (2. / 5 + y * (2. / 7 + y * (2. / 9)))));
}

// 1 - exp(-x) for x from 0 to 20.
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
[[gnu::noinline]] uint64_t DrawGap() {
  const auto numerator = static_cast<int64_t>(NextRandom() >> 11) + 1;
  const double uniform = static_cast<double>(numerator) * 0x1p-53;
  const double gap = -Log(uniform) * static_cast<double>(*mean_gap);
  return gap > 0 ? static_cast<int64_t>(gap) + 1 : 1;
}

}  // namespace

void ConfigureSampler(std::optional<uint64_t> interval, uint64_t seed) {
  mean_gap = interval;
  ReseedSampler(seed);
}

void ReseedSampler(uint64_t seed) {
  next_seed.store(Scramble(seed), std::memory_order_relaxed);
  random_state = 0;
  internal::sample_countdown = 0;
}

bool TakeSamplePoint(size_t size) {
  uint64_t& countdown = internal::sample_countdown;
  if (!mean_gap || *mean_gap == 0) {
    countdown = mean_gap ? 0 : kGapWhenOff;
    return mean_gap.has_value();
  }
  const FloatGuard guard;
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

bool WinsToss(int level) {
  return (NextRandom() & ((uint64_t{1} << level) - 1)) == 0;
}

[[gnu::noinline]] float SampleScale(size_t size) {
  const uint64_t gap = mean_gap.value_or(0);
  if (size == 0 || size >= 20 * gap) return 1;
  return static_cast<float>(
      1 / ChanceOfEvent(static_cast<double>(size) / static_cast<double>(gap)));
}

}  // namespace heldmem

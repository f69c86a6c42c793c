#include "allocator/profile/sampler.h"

#include <fenv.h>

#include <cmath>
#include <cstdint>
#include <thread>
#include <vector>

#include "allocator/profile/estimate.h"
#include "gtest/gtest.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

constexpr uint64_t kInterval = 4096;

bool Sampled(size_t size) {
  return ReachesSamplePoint(size) && TakeSamplePoint(size);
}

double Chance(size_t size, uint64_t interval) {
  return -std::expm1(-static_cast<double>(size) /
                     static_cast<double>(interval));
}

void ExpectBinomial(int hits, int trials, double chance) {
  EXPECT_NEAR(hits, trials * chance,
              4 * std::sqrt(trials * chance * (1 - chance)));
}

std::vector<bool> Decisions() {
  std::vector<bool> decisions;
  while (decisions.size() < 200) decisions.push_back(Sampled(kInterval));
  return decisions;
}

TEST(Sampler, ChanceDependsOnSizeAlone) {
  constexpr int kTrials = 100'000;
  for (const uint64_t interval : {uint64_t{1}, kInterval, uint64_t{1} << 40}) {
    for (const size_t size : {interval / 64, interval, 3 * interval}) {
      SCOPED_TRACE(size);
      ConfigureSampler(interval, 1);
      int hits = 0;
      for (int i = 0; i < kTrials; ++i) {
        Sampled(i % 3 * interval);
        hits += Sampled(size);
      }
      ExpectBinomial(hits, kTrials, Chance(size, interval));
    }
  }
}

TEST(Sampler, SumsAndTheirVariancesAreUnbiased) {
  constexpr int kRuns = 2000;
  constexpr int kRounds = 100;
  constexpr double kTruth = kRounds * (24 + 1000 + 9000);
  ConfigureSampler(kInterval, 2);
  Estimate total;
  double squared_error = 0;
  for (int run = 0; run < kRuns; ++run) {
    Estimate sum;
    for (int i = 0; i < kRounds; ++i) {
      for (const size_t size : {24, 1000, 9000}) {
        if (Sampled(size)) sum += Estimate::OfSample(size, SampleScale(size));
      }
    }
    total += sum;
    squared_error += (sum.bytes - kTruth) * (sum.bytes - kTruth);
  }
  EXPECT_NEAR(total.bytes / (kRuns * kTruth), 1, 0.004);
  EXPECT_NEAR(total.objects / (kRuns * kRounds * 3), 1, 0.04);
  EXPECT_NEAR(total.variance / squared_error, 1, 0.13);
}

TEST(Sampler, AThreadsFirstBlockIsLikeAnyOther) {
  constexpr int kThreads = 1000;
  ConfigureSampler(kInterval, 3);
  int hits = 0;
  for (int i = 0; i < kThreads; ++i) {
    std::thread([&] { hits += Sampled(1000); }).join();
  }
  ExpectBinomial(hits, kThreads, Chance(1000, kInterval));
}

TEST(Sampler, AllOrNothing) {
  for (const size_t size : {size_t{0}, size_t{1}, SIZE_MAX}) {
    ConfigureSampler(0, 1);
    EXPECT_TRUE(Sampled(size) && Sampled(size));
    EXPECT_EQ(SampleScale(size), 1);
    ConfigureSampler(std::nullopt, 1);
    EXPECT_FALSE(Sampled(size) || Sampled(size));
  }
}

TEST(Sampler, TheSeedDecides) {
  ConfigureSampler(kInterval, 4);
  const std::vector<bool> first = Decisions();
  ReseedSampler(5);
  EXPECT_NE(Decisions(), first);
  ReseedSampler(4);
  {
    const SamplingPause pause;
    EXPECT_FALSE(Sampled(1000 * kInterval));
  }
  EXPECT_EQ(Decisions(), first);
}

TEST(Sampler, ScaleAgreesWithLibm) {
  for (const uint64_t interval : {uint64_t{1}, kInterval, uint64_t{1} << 40}) {
    ConfigureSampler(interval, 1);
    for (size_t size = 1; size < 100 * interval; size += size / 16 + 1) {
      ASSERT_NEAR(SampleScale(size) * Chance(size, interval), 1, 2e-7) << size;
    }
  }
}

TEST(FloatGuard, HidesOurArithmeticFromAProgramThatTraps) {
  ConfigureSampler(kInterval, 6);
  const float expected = SampleScale(1000);
  feclearexcept(FE_ALL_EXCEPT);
  fesetround(FE_UPWARD);
  feenableexcept(FE_ALL_EXCEPT);
  const uint32_t before = __builtin_ia32_stmxcsr();
  const bool sampled = Sampled(1000 * kInterval);
  const float scale = (FloatGuard(), SampleScale(1000));
  const uint32_t after = __builtin_ia32_stmxcsr();
  fesetenv(FE_DFL_ENV);
  EXPECT_EQ(after, before);
  EXPECT_TRUE(sampled);
  EXPECT_EQ(scale, expected);
}

TEST(FloatGuard, LeavesTheFlagsAsTheyWere) {
  ConfigureSampler(kInterval, 7);
  feclearexcept(FE_ALL_EXCEPT);
  Sampled(kInterval);
  EXPECT_EQ(fetestexcept(FE_ALL_EXCEPT), 0);
}

}  // namespace
}  // namespace heldmem

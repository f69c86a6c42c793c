#include "reports/analysis/series.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "util/numbers.h"

namespace heldmem::reports {
namespace {

// `mib` takes the share of the run that has passed. The points are spaced as
// the library spaces them.
Series Levels(uint64_t uptime, const std::function<double(double)>& mib) {
  Series series;
  const auto add = [&](uint64_t time) {
    series.push_back(
        {time,
         {.bytes = static_cast<uint64_t>(mib(Ratio(time, uptime)) * kMiB)}});
  };
  for (uint64_t t = 200; t < uptime; t += std::max<uint64_t>(t / 24, 200)) {
    add(t);
  }
  add(uptime);
  return series;
}

// In MiB over the whole run; 0 if there is no rise.
double RiseOf(const std::function<double(double)>& mib) {
  constexpr uint64_t kUptime = 20'000;
  const auto rise = FindRise(Levels(kUptime, mib), {kUptime});
  return rise ? rise->bytes_per_milli * kUptime / kMiB : 0;
}

double Ramp(double t, double from, double to) {
  return std::clamp((t - from) / (to - from), 0.0, 1.0);
}

TEST(Series, FindsALeakWhateverIsBesideIt) {
  EXPECT_NEAR(RiseOf([](double t) { return 40 * t; }), 40, 1);
  for (const double start_up : {0.02, 0.2, 0.5}) {
    EXPECT_NEAR(
        RiseOf([&](double t) { return 9000 * Ramp(t, 0, start_up) + 40 * t; }),
        40, 5)
        << start_up;
  }
  EXPECT_NEAR(RiseOf([](double t) { return 100 + 10 * Ramp(t, 0.75, 1); }), 40,
              12);
  EXPECT_NEAR(RiseOf([](double t) { return (t < 0.1 ? 500 : 0) + 40 * t; }), 40,
              2);
  EXPECT_NEAR(
      RiseOf([](double t) { return 40 * t + 8 * std::fmod(t * 7.3, 1); }), 40,
      10);
}

TEST(Series, FindsNoneInWhatIsBounded) {
  for (int i = 1; i <= 60; ++i) {
    const double x = i / 100.0;
    EXPECT_EQ(RiseOf([&](double t) { return 100 * Ramp(t, 0, x + 0.1); }), 0)
        << x;
    EXPECT_EQ(
        RiseOf([&](double t) { return 100 * Ramp(t, x + 0.35, x + 0.36); }), 0)
        << x;
    EXPECT_EQ(
        RiseOf([&](double t) { return 100 - 100 * std::exp(-t / x * 2); }), 0)
        << x;
    EXPECT_LT(RiseOf([&](double t) {
                return 100 * std::fmod(t / (x + 0.031), 1);
              }) * (x > 0.05),
              1)
        << x;
  }
}

TEST(Series, NearTheLimitARiseMayHalt) {
  const Series held_up = Levels(4000, [](double t) {
    return 50 * Ramp(t, 0.1, 0.55) + 10 * Ramp(t, 0.87, 0.97);
  });
  EXPECT_FALSE(FindRise(held_up, {4000}));
  const auto rise =
      FindRise(held_up, {.uptime_millis = 4000, .near_limit = true});
  EXPECT_NEAR(rise.value_or(Growth()).gained() / kMiB, 60, 1);

  const Series table =
      Levels(4000, [](double t) { return 60 * Ramp(t, 0, 0.6); });
  EXPECT_FALSE(FindRise(table, {.uptime_millis = 4000, .near_limit = true}));
}

TEST(Series, TwoPointsAreNoTrendAndTheirGainHasNoDate) {
  const Series two = {{200, {.bytes = kMiB}}, {60'000, {.bytes = 101 * kMiB}}};
  EXPECT_FALSE(FindRise(two, {60'000}));
  EXPECT_EQ(NewHighWithin(two, 15'000).certain, 0);
  EXPECT_EQ(NewHighWithin(two, 15'000).undated, 100 * kMiB);
}

TEST(Series, SaysHowLongItHasBeenFlat) {
  const Series step =
      Levels(20'000, [](double t) { return t < 0.9 ? 10 : 50; });
  EXPECT_EQ(NewHighWithin(step, 5000).certain, 40 * kMiB);
  EXPECT_NEAR(Real(FlatMillis(step, kMiB)), 1600, 400);
}

}  // namespace
}  // namespace heldmem::reports

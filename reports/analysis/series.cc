#include "reports/analysis/series.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "util/numbers.h"

namespace heldmem::reports {
namespace {

double Level(const SeriesPoint& point) { return Real(point.held.bytes); }

double Noise(const SeriesPoint& a, const SeriesPoint& b) {
  return std::sqrt(a.held.variance + b.held.variance);
}

// The points after `time`.
SeriesView After(SeriesView series, double time) {
  const auto first = std::ranges::find_if(series, [&](const SeriesPoint& p) {
    return Real(p.uptime_millis) > time;
  });
  return {first, series.end()};
}

double LevelAt(SeriesView series, double time) {
  const size_t next = series.size() - After(series, time).size();
  if (next == 0) return Level(series.front());
  if (next == series.size()) return Level(series.back());
  const SeriesPoint &a = series[next - 1], &b = series[next];
  return std::lerp(
      Level(a), Level(b),
      (time - Real(a.uptime_millis)) / Real(b.uptime_millis - a.uptime_millis));
}

double Highest(SeriesView series) {
  return series.empty() ? 0 : Level(std::ranges::max(series, {}, Level));
}

double LargestFall(SeriesView series) {
  double high = 0, fall = 0;
  for (const SeriesPoint& point : series) {
    high = std::max(high, Level(point));
    fall = std::max(fall, high - Level(point));
  }
  return fall;
}

// At each time, what has never gone since.
Series FloorOf(SeriesView series) {
  Series floor(series.begin(), series.end());
  for (size_t i = floor.size(); i-- > 1;) {
    floor[i - 1].held.bytes =
        std::min(floor[i - 1].held.bytes, floor[i].held.bytes);
  }
  return floor;
}

// What the floor gained in each quarter of the last `millis`, oldest first.
std::array<double, 4> QuarterGains(SeriesView series, SeriesView floor,
                                   double millis) {
  const double start = Real(series.back().uptime_millis) - millis;
  std::array<double, 4> quarters;
  for (int i = 0; i < 4; ++i) {
    quarters[i] = LevelAt(floor, start + millis * (i + 1) / 4) -
                  LevelAt(floor, start + millis * i / 4);
  }
  // The last may end partway up a tooth.
  const double older = (quarters[0] + quarters[1] + quarters[2]) / 3;
  quarters[3] -=
      std::clamp(quarters[3] - older, 0.0, LargestFall(After(series, start)));
  return quarters;
}

std::optional<double> EvenGain(std::array<double, 4> quarters, bool is_long) {
  std::array<double, 4> sorted = quarters;
  std::ranges::sort(sorted);
  const double median = (sorted[1] + sorted[2]) / 2;
  const bool has_start_up =
      quarters[0] > 1.5 * std::max({quarters[1], quarters[2], quarters[3]});
  if (sorted[0] <= 0.4 * median || has_start_up) return std::nullopt;
  // A single step is no part of the rate.
  for (double& quarter : quarters) quarter = std::min(quarter, 2 * median);
  const double earlier = quarters[0] + quarters[1];
  const double later = quarters[2] + quarters[3];
  // A warm-up looks the more even, the shorter the window.
  if (later < (is_long ? 0.7 : 0.9) * earlier) return std::nullopt;
  return earlier + later;
}

// One that goes on, with no quarter that is most of it.
std::optional<double> HaltingGain(std::array<double, 4> quarters,
                                  bool /*is_long*/) {
  const double gain = quarters[0] + quarters[1] + quarters[2] + quarters[3];
  return quarters[3] > gain / 20 && std::ranges::max(quarters) < 0.6 * gain
             ? std::optional(gain)
             : std::nullopt;
}

bool HasLongGap(SeriesView series, double start, double longest) {
  for (size_t i = 1; i < series.size(); ++i) {
    const double end = Real(series[i].uptime_millis);
    if (end - std::max(start, Real(series[i - 1].uptime_millis)) > longest) {
      return true;
    }
  }
  return false;
}

std::optional<Growth> FindRiseBy(decltype(EvenGain)* gain_of, SeriesView series,
                                 const GrowthSearch& search) {
  const Series floor = FloorOf(series);
  const SeriesPoint& last = series.back();
  const double now = Real(last.uptime_millis);
  const double longest =
      std::min(0.95 * now, now - Real(series.front().uptime_millis));
  for (const double millis : search.Windows(longest)) {
    const double start = now - millis;
    const SeriesView inside = After(series, start);
    if (Real(inside.size()) < search.least_samples / 2) break;
    const bool is_long = millis > 0.6 * now;
    const std::optional<double> gain =
        gain_of(QuarterGains(series, floor, millis), is_long);
    // The points may miss a sawtooth's troughs by more and more.
    if (!gain ||
        *gain <= std::max(4 * Noise(inside.front(), last),
                          LargestFall(inside) / 2) ||
        HasLongGap(series, start, 0.4 * millis)) {
      continue;
    }
    const SeriesView before = series.first(series.size() - inside.size());
    if (is_long || Level(last) - Highest(before) > *gain / 2) {
      return Growth{*gain / millis, static_cast<uint64_t>(millis),
                    ConfidenceOf(2 * Real(inside.size()), millis, now)};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<Growth> FindRise(SeriesView series, const GrowthSearch& search) {
  if (series.empty()) return std::nullopt;
  const std::optional<Growth> even = FindRiseBy(EvenGain, series, search);
  if (!search.near_limit) return even;
  std::optional<Growth> halting = FindRiseBy(HaltingGain, series, search);
  if (!halting || (even && even->gained() > halting->gained() / 4)) return even;
  halting->confidence = Confidence::kLow;
  return halting;
}

bool Refutes(SeriesView series, const Growth& growth) {
  if (series.empty()) return false;
  const SeriesPoint& now = series.back();
  const SeriesPoint& then =
      After(series, Real(now.uptime_millis) - Real(growth.observed_millis) - 1)
          .front();
  const uint64_t span = now.uptime_millis - then.uptime_millis;
  const double expected = growth.bytes_per_milli * Real(span);
  // Growth may come in steps, so a short series proves nothing. Nor does one
  // that began on top of a tooth.
  return span >= growth.observed_millis / 2 &&
         expected >= 2 * Noise(then, now) &&
         Level(now) - LevelAt(FloorOf(series), Real(then.uptime_millis)) <
             expected / 3;
}

std::optional<Growth> Reconsider(std::optional<Growth> from_ages,
                                 SeriesView series) {
  if (series.size() < 2) return from_ages;
  const uint64_t uptime = series.back().uptime_millis;
  if (!from_ages) {
    GrowthSearch search = {.uptime_millis = uptime, .least_samples = 6};
    search.least_millis = std::max(search.least_millis, uptime / 4);
    std::optional<Growth> rise = FindRise(series, search);
    if (rise) rise->confidence = Confidence::kMedium;
    return rise;
  }
  if (Refutes(series, *from_ages)) return std::nullopt;
  const SeriesView since =
      After(series, Real(uptime) - Real(from_ages->observed_millis) - 1);
  if (since.size() >= 3 && from_ages->confidence != Confidence::kHigh &&
      uptime - since.front().uptime_millis >= from_ages->observed_millis / 2 &&
      Level(since.back()) - Level(since.front()) >=
          2 * Noise(since.front(), since.back())) {
    from_ages->confidence =
        static_cast<Confidence>(static_cast<int>(from_ages->confidence) + 1);
  }
  return from_ages;
}

double GainWithin(SeriesView series, uint64_t millis) {
  if (series.empty()) return 0;
  return Level(series.back()) -
         LevelAt(series, Real(series.back().uptime_millis) - Real(millis));
}

NewHigh NewHighWithin(SeriesView series, uint64_t millis) {
  if (series.empty()) return {};
  const SeriesView inside =
      After(series, Real(series.back().uptime_millis) - Real(millis) - 1);
  const SeriesView before = series.first(series.size() - inside.size());
  // The points may all have missed the tops of the teeth.
  const double gain = std::max(
      0.0, Level(series.back()) - Highest(before) - LargestFall(series) / 4);
  const uint64_t gap = inside.front().uptime_millis -
                       (before.empty() ? 0 : before.back().uptime_millis);
  if (gap <= millis) return {.certain = gain};
  const double undated =
      std::clamp(Level(inside.front()) - Highest(before), 0.0, gain);
  return {gain - undated, undated};
}

uint64_t FlatMillis(SeriesView series, double tolerance) {
  if (series.empty()) return 0;
  const double near =
      Level(series.back()) - tolerance - LargestFall(series) / 4;
  const auto first = std::ranges::find_if(
      series, [&](const SeriesPoint& point) { return Level(point) >= near; });
  return series.back().uptime_millis - first->uptime_millis;
}

}  // namespace heldmem::reports

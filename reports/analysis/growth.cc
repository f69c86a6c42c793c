#include "reports/analysis/growth.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "reports/analysis/ledger_rows.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

// Freed blocks matter if they add up to this share of the survivors' byte-time.
// A cache reaches it when a fifth of it has been replaced.
constexpr double kTurnover = 0.4;

// The survivors that were born in the last `millis`.
struct AgeWindow {
  AgeWindow(const Survivors& survivors, double span) : millis(span) {
    double squares = 0, byte_millis = 0;
    for (const auto& [age, size, count, is_inherited] : survivors.cohorts) {
      const double weight = Real(size);
      all_bytes += weight;
      if (Real(age) >= millis) {
        if (Real(age) < 2 * millis) bytes_before += weight;
        continue;
      }
      quarters[3 - std::min(3, static_cast<int>(4 * Real(age) / millis))] +=
          weight;
      bytes += weight;
      squares += weight * weight / std::max(1.0, Real(count));
      byte_millis += weight * Real(age);
      oldest = std::max(oldest, Real(age));
    }
    samples = squares > 0 ? bytes * bytes / squares : 0;
    turns_over = survivors.freed_byte_millis > kTurnover * byte_millis;
  }

  // Whether no quarter falls far short of `typical`, allowing for chance.
  bool IsEven(size_t count, double typical) const {
    const double chance = std::sqrt(typical * bytes / samples);
    const double least = std::max(1.0, 0.45 * typical - 0.7 * chance);
    return std::all_of(quarters.begin(), quarters.begin() + count,
                       [&](double quarter) { return quarter >= least; });
  }

  double Median() const {
    std::array<double, 4> sorted = quarters;
    std::ranges::sort(sorted);
    return (sorted[1] + sorted[2]) / 2;
  }

  double millis;
  std::array<double, 4> quarters = {};  // Oldest first.
  double bytes = 0;
  double samples = 0;  // Of equal weight, that would be as precise.
  double oldest = 0;
  double bytes_before = 0;  // Born in as long a time before the window.
  double all_bytes = 0;
  bool turns_over = false;
};

// Growth where nothing that has lived long is ever freed.
std::optional<Growth> PilesUp(const AgeWindow& window, double uptime) {
  const auto& quarters = window.quarters;
  const double share = window.millis / uptime;
  // A warm-up slows down, and looks even only through a short window.
  const bool keeps_pace =
      quarters[2] + quarters[3] >=
      std::pow(0.6, std::max(share, 0.65)) * (quarters[0] + quarters[1]);
  const bool began_here = window.bytes_before < window.bytes / 2;
  const bool is_long = share > 0.6 && window.bytes >= window.all_bytes / 10;
  if (!window.IsEven(4, window.Median()) || !keeps_pace ||
      !(is_long || began_here)) {
    return std::nullopt;
  }
  const double millis =
      std::min(window.millis, window.oldest * (1 + 1 / window.samples));
  return Growth{window.bytes / millis, static_cast<uint64_t>(millis),
                ConfidenceOf(window.samples, millis, uptime)};
}

// Growth beneath blocks that come and go, which fill the newest quarter.
std::optional<Growth> PilesUpBeneathTurnover(const AgeWindow& window,
                                             double least_samples) {
  const auto& quarters = window.quarters;
  const double older = quarters[0] + quarters[1] + quarters[2];
  const double samples = window.samples * older / window.bytes;
  // A cache's survivors get fewer with age, or are all old favourites.
  const auto [least, most] =
      std::minmax({quarters[0], quarters[1], quarters[2]});
  if (samples < 3 * least_samples || older < window.all_bytes / 5 ||
      least < most / 2 || quarters[0] < 0.6 * quarters[2] ||
      !window.IsEven(4, older / 3)) {
    return std::nullopt;
  }
  return Growth{older / (0.75 * window.millis),
                static_cast<uint64_t>(window.millis), Confidence::kMedium};
}

// A buffer that doubles whenever it is full grows in ever rarer steps, each in
// proportion to the wait for the next.
std::optional<Growth> KeepsDoubling(const Survivors& survivors,
                                    const GrowthSearch& search) {
  constexpr uint64_t kLeastStep = 1 << 20;
  constexpr size_t kSteps = 4;
  std::vector<Cohort> steps;
  for (const Cohort& cohort : survivors.cohorts) {
    if (cohort.bytes >= 2 * kLeastStep * cohort.samples) {
      steps.push_back(cohort);
    }
  }
  if (steps.size() < kSteps) return std::nullopt;
  std::ranges::sort(steps, {}, &Cohort::age_millis);
  const auto rate = [&](size_t i) {
    return Real(steps[i].bytes) /
           std::max(1.0, Real(steps[i].age_millis - steps[i - 1].age_millis));
  };
  // Ages are too coarse to time the oldest of those.
  for (size_t i = 1; i + 1 < kSteps; ++i) {
    if (Real(steps[i - 1].bytes) < 1.3 * Real(steps[i].bytes) ||
        rate(i) > 2 * rate(1) || rate(i) < rate(1) / 2) {
      return std::nullopt;
    }
  }
  const uint64_t observed = steps.back().age_millis;
  const bool overdue =
      Real(steps[0].age_millis) > 1.2 * Real(steps[0].bytes) / rate(1);
  if (overdue || observed < search.least_millis ||
      AgeWindow(survivors, Real(observed) + 1).turns_over) {
    return std::nullopt;
  }
  return Growth{rate(1), observed, Confidence::kLow};
}

}  // namespace

std::string_view NameOf(Confidence confidence) {
  constexpr std::string_view kNames[] = {"low", "medium", "high"};
  return kNames[static_cast<int>(confidence)];
}

void Survivors::Add(const Stack& stack) {
  cohorts.insert(cohorts.end(), stack.cohorts.begin(), stack.cohorts.end());
  freed_byte_millis += stack.freed_byte_millis;
}

double Survivors::NetGainWithin(uint64_t millis) const {
  const AgeWindow window(*this, Real(millis) + 1);
  return window.turns_over ? 0 : window.bytes;
}

Confidence ConfidenceOf(double samples, double millis, double uptime) {
  if (samples < 16 || millis < 2000 || millis < uptime / 4) {
    return millis >= 600'000 && samples >= 16 ? Confidence::kMedium
                                              : Confidence::kLow;
  }
  return samples >= 32 && millis >= 0.6 * uptime ? Confidence::kHigh
                                                 : Confidence::kMedium;
}

std::vector<double> GrowthSearch::Windows(double longest) const {
  const double shortest = std::max(
      {Real(least_millis), std::min(Real(uptime_millis) / 10, 60'000.0), 1.0});
  std::vector<double> windows;
  // NOLINTNEXTLINE(bugprone-float-loop-counter)
  for (double millis = longest; millis >= shortest; millis *= 0.84) {
    windows.push_back(millis);
  }
  return windows;
}

uint64_t SizeToGrowAgainst(const Snapshot& snapshot) {
  constexpr uint64_t kHour = 3'600'000;
  const uint64_t resident = ResidentBytes(snapshot).value_or(0);
  if (snapshot.process.jvm != Jvm::kNoJvm) return resident;
  const double share = std::min(1.0, Ratio(UptimeMillis(snapshot), kHour));
  return std::max(std::min(resident, 80 * kMiB),
                  static_cast<uint64_t>(Real(resident) * share));
}

GrowthSearch SearchFor(const Snapshot& snapshot) {
  GrowthSearch search = {
      .uptime_millis = UptimeMillis(snapshot),
      .least_gain =
          std::clamp(SizeToGrowAgainst(snapshot) / 100, kMiB, 8 * kMiB)};
  // Whatever is filling the container matters, however fast it does so.
  if (ReasonOf(snapshot.process) == Reason::kLimit) search.least_millis = 40;
  const std::optional<Limit> limit = LimitOf(snapshot);
  search.near_limit = limit && limit->IsNear();
  return search;
}

std::optional<Growth> FindGrowth(const Survivors& survivors,
                                 const GrowthSearch& search) {
  const double uptime = Real(search.uptime_millis);
  // The longest window leaves out start-up.
  const double longest = 0.95 * uptime;
  for (const double millis : search.Windows(longest)) {
    const AgeWindow window(survivors, millis);
    if (window.samples == 0) break;
    // A few large blocks say as much as many small ones, if none was missed.
    const double needed = window.bytes / window.samples >= (4 << 20)
                              ? search.least_samples / 2
                              : search.least_samples;
    if (window.samples < needed) continue;
    std::optional<Growth> growth;
    if (!window.turns_over) {
      growth = PilesUp(window, uptime);
    } else if (millis == longest) {
      growth = PilesUpBeneathTurnover(window, search.least_samples);
    }
    if (growth && growth->observed_millis >= search.least_millis) return growth;
  }
  return KeepsDoubling(survivors, search);
}

std::optional<PastGrowth> FindPastGrowth(Survivors survivors,
                                         GrowthSearch search) {
  constexpr double kTrickle = 0.03;
  std::vector<Cohort>& cohorts = survivors.cohorts;
  std::ranges::sort(cohorts, std::greater<>(), &Cohort::age_millis);
  double trickle = kTrickle * AgeWindow(survivors, 1).all_bytes;
  while (!cohorts.empty() && (trickle -= Real(cohorts.back().bytes)) > 0) {
    cohorts.pop_back();
  }
  const uint64_t quiet = cohorts.empty() ? 0 : cohorts.back().age_millis;
  if (quiet < search.uptime_millis / 20 || quiet >= search.uptime_millis) {
    return std::nullopt;
  }
  for (Cohort& cohort : cohorts) cohort.age_millis -= quiet;
  search.uptime_millis -= quiet;
  const std::optional<Growth> growth = FindGrowth(survivors, search);
  if (!growth) return std::nullopt;
  return PastGrowth{*growth, quiet};
}

}  // namespace heldmem::reports

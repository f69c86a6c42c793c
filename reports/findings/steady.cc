#include "reports/findings/steady.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

uint64_t RecentMillis(const Facts& facts) {
  return UptimeMillis(facts.snapshot) / 4;
}

// A gain below this is no reason for doubt.
double Tolerance(const Facts& facts) {
  return Real(std::max(facts.search.least_gain, 2 * kMiB));
}

// One total that has to be flat.
struct Gauge {
  std::string_view subject;
  std::string_view noun;  // Empty for bytes.
  Series series;
  double tolerance;
};

std::vector<Gauge> GaugesOf(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  std::vector<Gauge> gauges = {
      {"memory", "", facts.memory, Tolerance(facts)},
      // Blocks count before they are touched.
      {snapshot.sampling.goes_beyond_malloc ? "what is held"
                                            : "what malloc holds",
       "", facts.held,
       std::max(4 * Tolerance(facts),
                4 * std::sqrt(facts.holders.profile.total.variance))},
      {"shared memory", "", SeriesOf(snapshot, &TimelinePoint::shared_files),
       Tolerance(facts)},
      {"the process", "thread", SeriesOf(snapshot, &TimelinePoint::threads), 8},
      {"the process", "mapping", SeriesOf(snapshot, &TimelinePoint::mappings),
       100},
      {"the process", "descriptor",
       SeriesOf(snapshot, &TimelinePoint::descriptors), 64},
      {"the JVM", "class", JvmSeriesOf(snapshot, &JvmCounters::classes), 500},
      {"what collections leave in the Java heap", "",
       JvmSeriesOf(snapshot, &JvmCounters::heap_after_collection),
       4 * Tolerance(facts)},
      {"what whole collections leave in the Java heap", "",
       JvmSeriesOf(snapshot, &JvmCounters::heap_after_whole_collection),
       4 * Tolerance(facts)}};
  if (facts.limit) {
    gauges.push_back({"the container", "",
                      CgroupSeriesOf(snapshot,
                                     [](const Cgroup& cgroup) {
                                       return Unreclaimable(cgroup);
                                     }),
                      std::max(2 * Tolerance(facts),
                               Real(facts.limit->bytes) /
                                   (facts.OwnsContainer() ? 100 : 10))});
  }
  return gauges;
}

std::string Amount(std::string_view noun, double amount) {
  const auto whole = static_cast<uint64_t>(std::min(amount, 0x1p62));
  return noun.empty() ? FormatSize(whole) : FormatCount(whole, noun);
}

// The rest of these give a reason, or nothing.

std::string MissingFigures(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (!snapshot.allocator.shadowed_by.empty() ||
      snapshot.sampling.lost_bytes > facts.holders.profile.total.bytes / 10) {
    return "heldmem has missed too much of the heap.";
  }
  if (!snapshot.ledger) {
    return snapshot.process.resident_bytes
               ? "this snapshot lacks the parts of resident memory."
               : "resident memory is unavailable on this system.";
  }
  if (snapshot.ledger->unexplained > snapshot.ledger->total / 5) {
    return "memory changed too fast to be accounted for.";
  }
  for (const SnapshotSummary& instance : facts.instances) {
    if (instance.exact_gain < 4 * kMiB) continue;
    return fmt::format(
        "pid {} has gained {}, and a sum does not show how. Report on {} "
        "alone.",
        instance.process.pid, FormatSize(instance.exact_gain),
        instance.path.empty() ? "it" : instance.path);
  }
  if (!facts.memory.empty()) return "";
  const uint64_t tmpfs =
      facts.OwnsContainer() ? snapshot.cgroup.value_or(Cgroup()).tmpfs : 0;
  const uint64_t ageless = facts.unwatched.mappings + tmpfs;
  return ageless < facts.least_bytes()
             ? ""
             : fmt::format(
                   "{} is outside malloc, and this snapshot has no "
                   "timeline to show whether it grows.",
                   FormatSize(ageless));
}

std::string GrowthByReplacing(const Facts& facts) {
  if (facts.Replaced() < Tolerance(facts) ||
      NewHighWithin(facts.held, RecentMillis(facts)).certain <
          Tolerance(facts)) {
    return "";
  }
  return fmt::format(
      "new blocks have gained {} since attaching, but memory has not kept "
      "pace, so they may only replace older ones.",
      Amount("", GainWithin(facts.held, UptimeMillis(facts.snapshot))));
}

std::string GrowthByAges(const Facts& facts) {
  if (!facts.suspects.empty()) {
    const Suspect& first = facts.suspects.front();
    return fmt::format("{} has gained {}, too little to judge.",
                       SubjectOf(first), Amount("", first.growth.gained()));
  }
  const uint64_t millis = RecentMillis(facts);
  const auto is_new = [&](std::string_view noun, uint64_t amount) {
    return fmt::format("{} {} new in the last {}, but {} no trend yet.",
                       Amount(noun, Real(amount)), noun.empty() ? "is" : "are",
                       FormatDuration(millis), noun.empty() ? "shows" : "show");
  };
  const uint64_t blocks = NetGainWithin(facts.holders, millis);
  if (blocks >= std::max(4 * kMiB, facts.holders.profile.total.bytes / 5)) {
    return is_new("", blocks);
  }
  // No total in the timeline has these.
  constexpr uint64_t kFew = 5;
  for (const auto& [kind, noun] :
       {std::pair(ResourceKind::kUnjoinedThread, "unjoined thread"),
        std::pair(ResourceKind::kZombie, "zombie")}) {
    const Makers makers(facts.snapshot, facts.holders,
                        {{kind}, /*by_count=*/true});
    const uint64_t count = NetGainWithin(makers.holders(), millis);
    if (count >= kFew) return is_new(noun, count);
  }
  return "";
}

std::string GrowthByTotals(const Facts& facts) {
  const uint64_t recent = RecentMillis(facts);
  for (const auto& [subject, noun, series, tolerance] : GaugesOf(facts)) {
    const std::optional<Growth> rise = FindRise(series, facts.search);
    if (rise && rise->gained() >= tolerance) {
      return fmt::format("{} has gained {} in {}, too little to judge.",
                         subject, Amount(noun, rise->gained()),
                         FormatDuration(rise->observed_millis));
    }
    if (const double gain = NewHighWithin(series, recent).certain;
        gain >= tolerance) {
      return fmt::format(
          "{} has gained {} in the last {}, but shows no trend yet.", subject,
          Amount(noun, gain), FormatDuration(recent));
    }
  }
  return "";
}

// Where the timeline has a gap, only what has no age is in doubt.
std::string GrowthInGap(const Facts& facts) {
  const uint64_t recent = RecentMillis(facts);
  const Makers files(facts.snapshot, facts.holders,
                     {{ResourceKind::kMemfd, ResourceKind::kTmpfsFile,
                       ResourceKind::kSystemVSegment}});
  const double in_doubt =
      std::min(
          NewHighWithin(facts.memory, recent).undated,
          Real(facts.unwatched.mappings + facts.unwatched.blocks +
               NetGainWithin(facts.holders, recent) +
               NetGainWithin(facts.mappings_and_stacks.holders(), recent))) +
      // A file can grow in place.
      std::min(
          NewHighWithin(SeriesOf(facts.snapshot, &TimelinePoint::shared_files),
                        recent)
              .undated,
          Real(files.holders().profile.total.bytes));
  const std::string_view part =
      Real(facts.unwatched.mappings) >= in_doubt / 2 ? "mappings"
      : Real(facts.unwatched.blocks) >= in_doubt / 2 ? "malloc's memory"
                                                     : "memory";
  return in_doubt < std::max(Tolerance(facts), Real(4 * kMiB))
             ? ""
             : fmt::format(
                   "{} of {} came while the process made no call that heldmem "
                   "sees, and may still be growing.",
                   Amount("", in_doubt), part);
}

}  // namespace

std::optional<Finding> WhyNotSteady(const Facts& facts) {
  const auto no_verdict = [](Cause cause, const std::string& why) {
    return Finding{VerdictKind::kUnknown, cause, "No verdict: " + why};
  };
  if (const std::string why = MissingFigures(facts); !why.empty()) {
    return no_verdict(Cause::kFiguresMissing, why);
  }
  if (const uint64_t uptime = UptimeMillis(facts.snapshot);
      uptime < GrowthSearch().least_millis) {
    return no_verdict(Cause::kTooEarly,
                      fmt::format("a run of {} is too short to show a leak.",
                                  FormatDuration(uptime)));
  }
  for (const auto reason :
       {GrowthByReplacing, GrowthByAges, GrowthByTotals, GrowthInGap}) {
    if (const std::string why = reason(facts); !why.empty()) {
      Finding finding = no_verdict(Cause::kTooEarly, why);
      if (ReasonOf(facts.snapshot.process) != Reason::kExit) {
        finding.next_step = "Report again later.";
      }
      return finding;
    }
  }
  return std::nullopt;
}

Finding Steady(const Facts& facts) {
  uint64_t flat = facts.memory.empty() ? 0 : UptimeMillis(facts.snapshot);
  for (const Gauge& gauge : GaugesOf(facts)) {
    if (gauge.series.empty()) continue;
    flat = std::min(flat, FlatMillis(gauge.series, gauge.tolerance));
  }
  Finding steady = {
      VerdictKind::kSteady, Cause::kNone,
      fmt::format("Steady: {} has grown in the last {}, and little memory is "
                  "wasted.",
                  facts.memory.empty() ? "nothing from malloc" : "nothing",
                  FormatDuration(std::max(flat, RecentMillis(facts))))};
  if (facts.pause) {
    steady.evidence = DescribePause(*facts.pause);
  } else if (facts.jvm.heap() > ResidentBytes(facts.snapshot).value_or(0) / 2) {
    steady.evidence = "Most is the Java heap, which -Xmx bounds.";
  }
  if (facts.snapshot.timeline.empty() && !IsSum(facts.snapshot.process)) {
    steady.evidence = Sentences({steady.evidence,
                                 "With no timeline, it cannot tell of the "
                                 "kernel's memory or of files in memory."});
  }
  return steady;
}

std::string DescribePause(const Pause& pause) {
  const Suspect& suspect = pause.suspect;
  return fmt::format("{} gained {} in {} and has kept it, but stopped {} ago.",
                     SubjectOf(suspect), Amount("", suspect.growth.gained()),
                     FormatDuration(suspect.growth.observed_millis),
                     FormatDuration(pause.quiet_millis));
}

}  // namespace heldmem::reports

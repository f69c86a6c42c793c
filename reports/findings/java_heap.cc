// Finds that the Java heap cannot fit the limit, keeps more after each
// collection, or is still being touched. The JVM does that with no call that we
// see, up to a bound.

#include <algorithm>
#include <iterator>
#include <map>
#include <ranges>
#include <string>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/jvm_words.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

Finding OfHeap(std::string text, std::string evidence, std::string next_step) {
  return {VerdictKind::kOutsideMalloc, Cause::kJavaHeap, std::move(text),
          std::move(evidence), std::move(next_step)};
}

std::string HowToFit(const Facts& facts, const JvmBudget& budget) {
  const std::string flags = FlagsThatFit(facts.snapshot, budget);
  const std::string raise = fmt::format(
      "aise the limit to {} MiB.", budget.LimitThatFits() / kMiB);
  if (flags.empty()) return "No heap fits beside the rest. R" + raise;
  const JvmCounters* counters = JvmCountersOf(facts.snapshot);
  const uint64_t left =
      counters == nullptr ? 0 : counters->heap_after_collection.value_or(0);
  return fmt::format(
      "Set {}, or r{}{}", flags, raise,
      left < budget.HeapThatFits().value_or(0) / 5 * 4
          ? ""
          : fmt::format(" The last collection left {}: if that is all needed, "
                        "the smaller heap ends in an OutOfMemoryError.",
                        FormatSize(left)));
}

std::optional<Finding> HeapBeyondLimit(const Facts& facts) {
  if (!facts.budget || !facts.limit) return std::nullopt;
  const JvmBudget& budget = *facts.budget;
  // What keeps growing beside the heap has a finding of its own, and a machine's
  // other work comes and goes.
  double excused = facts.OwnsContainer() ? 0 : Real(budget.others);
  for (const Suspect& suspect : facts.suspects) {
    excused += suspect.growth.gained();
  }
  if (facts.rise && !facts.UnexplainedRise()) {
    excused = std::max(excused, facts.rise->gained());
  }
  const double need = Real(budget.Need());
  // With a small heap, the flags are not what is wrong.
  if (need - excused <= Real(facts.limit->bytes) ||
      Real(budget.flags.max_heap) < need / 3) {
    return std::nullopt;
  }
  return OfHeap(
      fmt::format("The Java heap cannot fit: it may grow to {}, the rest needs "
                  "{}, and the limit is {}.",
                  FormatSize(budget.flags.max_heap),
                  FormatSize(budget.Need() - budget.flags.max_heap),
                  FormatSize(facts.limit->bytes)),
      fmt::format("It takes {} now, and a heap grows even with no leak.",
                  FormatSize(budget.heap)),
      HowToFit(facts, budget));
}

// Old garbage makes a sawtooth of what collections leave, and hides a rise unless
// there are many teeth. So where there are few, each trough must be higher.
std::optional<Growth> RiseOfTroughs(const Facts& facts) {
  constexpr size_t kLeastTroughs = 3, kMostTroughs = 8;
  std::map<uint64_t, uint64_t> troughs;  // By the time of the collection.
  for (const TimelinePoint& point : facts.snapshot.timeline) {
    const JvmCounters jvm = point.jvm.value_or(JvmCounters());
    if (jvm.heap_after_whole_collection && jvm.last_whole_collection_millis) {
      troughs[*jvm.last_whole_collection_millis] =
          *jvm.heap_after_whole_collection;
    }
  }
  if (troughs.size() > kMostTroughs) {
    return FindRise(
        JvmSeriesOf(facts.snapshot, &JvmCounters::heap_after_whole_collection),
        facts.search);
  }
  // Those of the first tenth are of the start.
  const uint64_t uptime = UptimeMillis(facts.snapshot);
  troughs.erase(troughs.begin(), troughs.lower_bound(uptime / 10));
  if (troughs.size() < kLeastTroughs ||
      !std::ranges::is_sorted(troughs | std::views::values)) {
    return std::nullopt;
  }
  const auto& [first_millis, first] = *troughs.begin();
  const auto& [last_millis, last] = *troughs.rbegin();
  // One step is a cache that has filled, and an old rise has ended.
  const uint64_t latest = last - std::next(troughs.rbegin())->second;
  if (latest < (last - first) / (3 * troughs.size()) || last_millis < uptime / 2) {
    return std::nullopt;
  }
  return Growth{Ratio(last - first, last_millis - first_millis),
                uptime - std::min(uptime, first_millis), Confidence::kMedium};
}

std::optional<Finding> FillingHeap(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  const Series left =
      JvmSeriesOf(snapshot, &JvmCounters::heap_after_collection);
  if (left.empty() || !snapshot.jvm_flags) return std::nullopt;
  const uint64_t most = snapshot.jvm_flags->max_heap;
  std::optional<Growth> rise = FindRise(left, facts.search);
  const Series troughs =
      JvmSeriesOf(snapshot, &JvmCounters::heap_after_whole_collection);
  const uint64_t now = (rise || troughs.empty() ? left : troughs).back().held.bytes;
  if (!rise) rise = RiseOfTroughs(facts);
  if (rise && rise->gained() < Real(std::clamp(most / 10, 4 * kMiB,
                                               std::max(now / 2, 16 * kMiB)))) {
    rise.reset();
  }
  const bool is_unsure = LacksWholeCollection(
      snapshot, rise ? rise->observed_millis / 2 : UptimeMillis(snapshot) / 4);
  if (!rise && (now < most / 20 * 17 || is_unsure)) return std::nullopt;

  Finding finding = OfHeap(
      fmt::format("The Java heap {}: {} of its {} was left{}.",
                  rise ? "fills further after each collection"
                       : "stays full after each collection",
                  FormatSize(now), FormatSize(most),
                  rise ? ", and that has gained " +
                             FormatRate(rise->bytes_per_milli) + " " +
                             Since(rise->observed_millis, UptimeMillis(snapshot))
                       : ""),
      std::string(is_unsure ? kMayBeOldGarbage : ""),
      "A heap dump (`jcmd PID GC.heap_dump FILE`) shows what keeps the "
      "objects.");
  if (is_unsure) finding.confidence = Confidence::kLow;
  return finding;
}

std::optional<Finding> LargeHeap(const Facts& facts) {
  const uint64_t heap = facts.jvm.heap();
  if (heap < facts.least_bytes()) return std::nullopt;
  const bool fills_limit =
      facts.IsNearLimit() &&
      std::max(heap, HeapInTmpfs(facts.snapshot)) >=
          facts.limit.value_or(Limit()).used / 3;
  const std::optional<Growth> rise = facts.UnexplainedRise();
  const bool grows = rise && rise->gained() >= Real(facts.least_bytes()) &&
                     Real(heap) >= 0.75 * rise->gained();
  if (!fills_limit && !grows) return std::nullopt;

  Finding finding = OfHeap(
      fmt::format("Outside malloc: the Java heap takes {}, {} of resident "
                  "memory.",
                  FormatSize(heap),
                  Percent(heap, ResidentBytes(facts.snapshot).value_or(heap))),
      "", "It stops at -Xmx, which must leave room for the rest.");
  if (grows) {
    finding.evidence =
        fmt::format("The JVM has been touching {} more {}.",
                    FormatRate(rise->bytes_per_milli),
                    Since(rise->observed_millis, UptimeMillis(facts.snapshot)));
  }
  if (const std::optional<JvmBudget>& budget = facts.budget) {
    const uint64_t most = budget->flags.max_heap;
    finding.next_step =
        !budget->limit || budget->HeapThatFits() >= most
            ? fmt::format("It stops at -Xmx, {}{}.", FormatSize(most),
                          budget->limit ? ", which fits the limit" : "")
            : "That leaves little room. " + HowToFit(facts, *budget);
  } else if (fills_limit) {
    finding.next_step =
        "Lower -Xmx or -XX:MaxRAMPercentage, to leave room for the rest, or "
        "raise the limit.";
  }
  return finding;
}

}  // namespace

std::optional<Finding> FindJavaHeap(const Facts& facts) {
  std::optional<Finding> finding = HeapBeyondLimit(facts);
  std::optional<Finding> filling = FillingHeap(facts);
  if (finding && filling) {
    finding->evidence = Sentences({finding->evidence, filling->text});
    finding->next_step = Sentences({finding->next_step, filling->next_step});
  }
  if (!finding) finding = filling ? filling : LargeHeap(facts);
  if (finding) {
    finding->bytes = facts.budget ? facts.budget->heap : facts.jvm.heap();
  }
  return finding;
}

}  // namespace heldmem::reports

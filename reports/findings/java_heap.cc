// Finds that the Java heap cannot fit the limit, keeps more after each
// collection, or is still being touched. The JVM does that with no call that we
// see, up to a bound.

#include <algorithm>
#include <string>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/heap_fill.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

Finding OfHeap(std::string text, std::string evidence, std::string next_step) {
  return {VerdictKind::kOutsideMalloc, Cause::kJavaHeap, std::move(text),
          std::move(evidence), std::move(next_step)};
}

std::string HowToFit(const Facts& facts, const JvmBudget& budget) {
  const std::string flags = FlagsThatFit(facts.snapshot, budget);
  const std::string raise =
      fmt::format("aise the limit to {} MiB.", budget.LimitThatFits() / kMiB);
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
  // What keeps growing beside the heap has a finding of its own, and a
  // machine's other work comes and goes.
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

std::optional<Finding> LargeHeap(const Facts& facts) {
  const uint64_t heap = facts.jvm.heap();
  if (heap < facts.least_bytes()) return std::nullopt;
  const bool fills_limit =
      facts.IsNearLimit() && std::max(heap, HeapInTmpfs(facts.snapshot)) >=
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
  if (!finding && facts.IsNearLimit()) finding = LargeHeap(facts);
  std::optional<Finding> filling = FillingHeap(facts);
  const bool fills = filling && filling->IsProblem();
  if (finding && fills) {
    finding->evidence = Sentences({finding->evidence, filling->text});
    finding->next_step = Sentences({finding->next_step, filling->next_step});
  }
  if (!finding) finding = fills ? filling : LargeHeap(facts);
  if (!finding) return filling;
  finding->bytes = facts.budget ? facts.budget->heap : facts.jvm.heap();
  return finding;
}

}  // namespace heldmem::reports

// Finds that blocks from malloc keep piling up.

#include <algorithm>
#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

bool IsSerious(const Suspect& suspect, const Snapshot& snapshot) {
  const uint64_t least =
      std::clamp(ResidentBytes(snapshot).value_or(0) / 20, 2 * kMiB, 64 * kMiB);
  return suspect.growth.gained() >= static_cast<double>(least);
}

std::optional<uint64_t> MillisToLimit(const Snapshot& snapshot,
                                      const std::vector<Suspect>& suspects) {
  const std::optional<Limit> limit = LimitOf(snapshot);
  if (!limit) return std::nullopt;
  double rate = 0;
  for (const Suspect& suspect : suspects) {
    rate += suspect.growth.bytes_per_milli;
  }
  // Only the pages that are touched count, and headers count too.
  if (snapshot.ledger) {
    rate *= std::clamp(Ratio(snapshot.ledger->malloc_in_use,
                             TotalOf(snapshot, View::kHeld).bytes),
                       0.01, 4.0);
  }
  const uint64_t room = limit->bytes - std::min(limit->bytes, limit->used);
  return static_cast<uint64_t>(
      std::min(static_cast<double>(room) / rate, 0x1p50));
}

}  // namespace

std::optional<Finding> FindLeak(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  const std::vector<Suspect>& suspects = facts.suspects;
  if (suspects.empty() || !IsSerious(suspects.front(), snapshot)) {
    return std::nullopt;
  }
  const Suspect& first = suspects.front();
  Finding finding = {
      VerdictKind::kLeak,
      fmt::format(
          "{} leak: {} holds {} and has gained {} {}.",
          first.growth.confidence == Confidence::kLow ? "Possible" : "Likely",
          SubjectOf(first),
          SizeWithMargin(EstimateIn(snapshot, View::kHeld, first.held)),
          FormatRate(first.growth.bytes_per_milli),
          Since(first.growth.observed_millis, UptimeMillis(snapshot)))};
  if (!IsSum(snapshot.process)) {
    finding.millis_to_limit = MillisToLimit(snapshot, suspects);
  }
  if (finding.millis_to_limit) {
    finding.evidence =
        fmt::format("At this rate the limit is reached in about {}.",
                    FormatDuration(*finding.millis_to_limit));
  }
  finding.next_step = first.hint.text.empty()
                          ? "Find what should free these blocks, or bound "
                            "whatever collects them. No allocator will help."
                          : first.hint.text;
  return finding;
}

}  // namespace heldmem::reports

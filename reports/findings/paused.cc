// Finds growth that has stopped and stayed, where that may be only because the
// work has stopped. A warm-up starts with the process, and work goes on after
// it.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "reports/findings/steady.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// A point comes only when the program does something, or for a snapshot. But a
// JVM always wakes, and its work shows in its heap.
bool IsIdleSince(const Facts& facts, uint64_t uptime_millis) {
  Series signs = JvmSeriesOf(facts.snapshot, &JvmCounters::heap_used);
  const auto repeats = std::ranges::unique(
      signs, {}, [](const SeriesPoint& point) { return point.held.bytes; });
  signs.erase(repeats.begin(), repeats.end());
  return std::ranges::count_if(signs.empty() ? facts.memory : signs,
                               [&](const SeriesPoint& point) {
                                 return point.uptime_millis > uptime_millis;
                               }) <= 2;
}

}  // namespace

std::optional<Finding> FindPaused(const Facts& facts) {
  if (!facts.pause) return std::nullopt;
  const auto& [suspect, quiet_millis] = *facts.pause;
  const uint64_t uptime = UptimeMillis(facts.snapshot);
  const uint64_t grew_millis = suspect.growth.observed_millis;
  const bool began_late = quiet_millis + grew_millis < uptime / 10 * 9;
  const bool is_idle = IsIdleSince(facts, uptime - quiet_millis / 4 * 3);
  const bool is_recent = quiet_millis < grew_millis;
  if (began_late + is_idle + is_recent < 2) return std::nullopt;

  Finding finding = {
      VerdictKind::kUnknown,
      Cause::kTooEarly,
      "No verdict: " + DescribePause(*facts.pause),
      is_idle ? "The process has been idle since, so this may be a leak that "
                "follows the traffic."
              : "It may be a cache that is full, or a leak that follows the "
                "traffic.",
      "Report again when there has been more work.",
      suspect.held.bytes};
  NameAfter(suspect, finding);
  finding.confidence = Confidence::kLow;
  return finding;
}

}  // namespace heldmem::reports

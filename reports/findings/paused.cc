// Finds growth that has stopped and stayed, where that may be only because the
// work has stopped. A warm-up starts with the process, and work goes on after
// it.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "reports/findings/steady.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindPaused(const Facts& facts) {
  if (!facts.pause) return std::nullopt;
  const auto& [suspect, quiet_millis] = *facts.pause;
  const uint64_t uptime = UptimeMillis(facts.snapshot);
  const uint64_t grew_millis = suspect.growth.observed_millis;
  const bool began_late = quiet_millis + grew_millis < uptime / 10 * 9;
  // A point comes only when the program does something, or for a snapshot.
  const bool is_idle =
      std::ranges::count_if(facts.memory, [&](const SeriesPoint& point) {
        return point.uptime_millis > uptime - quiet_millis / 4 * 3;
      }) <= 2;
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

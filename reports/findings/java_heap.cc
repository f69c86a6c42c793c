// Finds that the Java heap is what fills the limit, or what is still growing.
// The JVM touches it with no call that we see, up to a bound.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindJavaHeap(const Facts& facts) {
  const uint64_t heap =
      facts.jvm[JvmArea::kJavaHeap] + facts.jvm[JvmArea::kUnnamed];
  if (heap < facts.least_bytes()) return std::nullopt;
  const bool fills_limit =
      facts.IsNearLimit() && heap >= facts.limit.value_or(Limit()).used / 3;
  const std::optional<Growth> rise = facts.UnexplainedRise();
  const bool grows = rise && rise->gained() >= Real(facts.least_bytes()) &&
                     Real(heap) >= 0.75 * rise->gained();
  if (!fills_limit && !grows) return std::nullopt;

  Finding finding = {
      VerdictKind::kOutsideMalloc, Cause::kJavaHeap,
      fmt::format("Outside malloc: the Java heap takes {}, {} of resident "
                  "memory.",
                  FormatSize(heap),
                  Percent(heap, ResidentBytes(facts.snapshot).value_or(heap)))};
  finding.bytes = heap;
  if (grows) {
    finding.evidence =
        fmt::format("The JVM has been touching {} more {}.",
                    FormatRate(rise->bytes_per_milli),
                    Since(rise->observed_millis, UptimeMillis(facts.snapshot)));
  }
  finding.next_step =
      fills_limit ? "Lower -Xmx or -XX:MaxRAMPercentage, to leave room for the "
                    "rest, or raise the limit."
                  : "It stops at -Xmx, which must leave room for the rest.";
  return finding;
}

}  // namespace heldmem::reports

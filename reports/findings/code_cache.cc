// Finds that the JVM's code cache is full. It takes no more memory then, but
// the compiler stops, or throws code away to make it again.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindCodeCache(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  const JvmCounters* counters = JvmCountersOf(snapshot);
  if (counters == nullptr || !snapshot.jvm_flags) return std::nullopt;
  const uint64_t most = snapshot.jvm_flags->max_code_cache;
  const uint64_t used = counters->code_cache_used.value_or(0);
  const uint64_t overflows = counters->code_cache_overflows.value_or(0);
  const bool overflows_now =
      GainWithin(JvmSeriesOf(snapshot, &JvmCounters::code_cache_overflows),
                 UptimeMillis(snapshot) / 2) >= 1;
  // JDK 8 counts no overflows. It stops compiling with 500 KiB left, and never
  // gives back what it has committed.
  const bool was_full =
      overflows > 0 || (!counters->code_cache_overflows &&
                        counters->code_cache_committed + kMiB / 2 >= most);
  // The JVM makes room by itself, and may have had enough ever since.
  if (!overflows_now && used <= (was_full ? most / 5 * 3 : most / 10 * 9)) {
    return std::nullopt;
  }
  return Finding{
      VerdictKind::kOutsideMalloc,
      Cause::kCodeCache,
      fmt::format("The JVM's code cache is {}full: {} of its {} is in use.",
                  was_full ? "" : "nearly ", FormatSize(used),
                  FormatSize(most)),
      Sentences({overflows == 0
                     ? ""
                     : fmt::format("Compiled code has found no room {}.",
                                   FormatCount(overflows, "time")),
                 "It takes no more memory, but methods are left to the "
                 "interpreter."}),
      fmt::format("Raise it with -XX:ReservedCodeCacheSize={}m. If that fills "
                  "too, look for classes that are generated without end.",
                  std::min<uint64_t>((most + kMiB - 1) / kMiB * 2, 2048)),
      facts.jvm[JvmArea::kCodeCache]};
}

}  // namespace heldmem::reports

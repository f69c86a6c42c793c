// What several findings say of a JVM.

#ifndef HELDMEM_REPORTS_FINDINGS_JVM_WORDS_H_
#define HELDMEM_REPORTS_FINDINGS_JVM_WORDS_H_

#include <cstdint>
#include <string_view>

#include "reports/analysis/timeline.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

inline constexpr std::string_view kLookForLoaders =
    "Find what keeps the class loaders alive: `jcmd PID VM.classloader_stats` "
    "lists "
    "them. -XX:MaxMetaspaceSize turns the kill into an OutOfMemoryError.";

// Whether no collection in the last `millis` has examined the old objects.
inline bool LacksWholeCollection(const Snapshot& snapshot, uint64_t millis) {
  const JvmCounters* counters = JvmCountersOf(snapshot);
  return counters != nullptr &&
         counters->last_whole_collection_millis.value_or(0) + millis <=
             UptimeMillis(snapshot);
}

inline constexpr std::string_view kMayBeOldGarbage =
    "No recent collection has examined old objects, so some may be garbage: "
    "run `jcmd PID GC.run`, and report again.";

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_JVM_WORDS_H_

// Reads a snapshot's timeline as series of one figure each.

#ifndef HELDMEM_REPORTS_ANALYSIS_TIMELINE_H_
#define HELDMEM_REPORTS_ANALYSIS_TIMELINE_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "reports/analysis/series.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// `figure` takes a point, and may give nothing. Points out of order are left
// out.
template <typename Figure>
Series SeriesOf(const Snapshot& snapshot, Figure figure) {
  Series series;
  for (const TimelinePoint& point : snapshot.timeline) {
    const std::optional<uint64_t> value = std::invoke(figure, point);
    if (value &&
        (series.empty() || point.uptime_millis > series.back().uptime_millis)) {
      series.push_back({point.uptime_millis, {.bytes = *value}});
    }
  }
  return series;
}

// Likewise for a `figure` of the cgroup, while that has a limit.
template <typename Figure>
Series CgroupSeriesOf(const Snapshot& snapshot, Figure figure) {
  return SeriesOf(snapshot, [&](const TimelinePoint& point) {
    return point.cgroup
               ? std::optional<uint64_t>(std::invoke(figure, *point.cgroup))
               : std::nullopt;
  });
}

// Likewise for a `figure` of the JVM's counters. Its last point is the latest
// that had the figure.
template <typename Figure>
Series JvmSeriesOf(const Snapshot& snapshot, Figure figure) {
  return SeriesOf(snapshot, [&](const TimelinePoint& point) {
    return point.jvm ? std::optional<uint64_t>(std::invoke(figure, *point.jvm))
                     : std::nullopt;
  });
}

// Those of the snapshot's own moment. Null if it has none.
inline const JvmCounters* JvmCountersOf(const Snapshot& snapshot) {
  if (snapshot.timeline.empty()) return nullptr;
  const std::optional<JvmCounters>& counters = snapshot.timeline.back().jvm;
  return counters ? &*counters : nullptr;
}

// All that the process takes and the kernel cannot read back from a file.
inline uint64_t OwnMemory(const TimelinePoint& point) {
  return point.anonymous + point.shared + point.swapped + point.page_tables;
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_TIMELINE_H_

#include "reports/findings/heap_fill.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/jvm_words.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

uint64_t BytesAt(const SeriesPoint& point) { return point.held.bytes; }

// Until it ends, a concurrent collection shows what the one before left.
bool LastMayBeUnderWay(SeriesView troughs, uint64_t uptime) {
  if (troughs.size() < 2) return false;
  const SeriesPoint &before = troughs.last(2).front(), &last = troughs.back();
  return BytesAt(last) == BytesAt(before) &&
         uptime - last.uptime_millis <
             (last.uptime_millis - before.uptime_millis) / 2;
}

// Old garbage makes a sawtooth of what collections leave. These are its
// troughs, but for those of the start.
Series TroughsOf(const Snapshot& snapshot) {
  std::map<uint64_t, uint64_t> by_time;
  uint32_t collections = 0;
  for (const TimelinePoint& point : snapshot.timeline) {
    const JvmCounters jvm = point.jvm.value_or(JvmCounters());
    const uint64_t millis = jvm.last_whole_collection_millis.value_or(0);
    if (jvm.heap_after_whole_collection &&
        millis > UptimeMillis(snapshot) / 10 && millis <= point.uptime_millis) {
      // Each pause of a concurrent collection has a time of its own.
      if (std::exchange(collections, jvm.collections) == jvm.collections &&
          !by_time.empty()) {
        by_time.erase(std::prev(by_time.end()));
      }
      by_time[millis] = *jvm.heap_after_whole_collection;
    }
  }
  Series troughs;
  for (const auto& [millis, bytes] : by_time) {
    troughs.push_back({millis, {.bytes = bytes}});
  }
  if (LastMayBeUnderWay(troughs, UptimeMillis(snapshot))) troughs.pop_back();
  return troughs;
}

// A trough is seen at the next point, and so may read high by a point's climb.
// The latest points are spaced as all of them were.
double TroughErrorOf(const Snapshot& snapshot) {
  constexpr size_t kLatest = 6;
  const Series teeth = JvmSeriesOf(snapshot, [](const JvmCounters& jvm) {
    std::optional<uint64_t> above = jvm.heap_after_collection;
    if (above) {
      *above -= std::min(*above, jvm.heap_after_whole_collection.value_or(0));
    }
    return above;
  });
  const SeriesView left =
      SeriesView(teeth).last(std::min(teeth.size(), kLatest));
  double climb = 0;
  for (size_t i = 1; i < left.size(); ++i) {
    climb =
        std::max(climb, Real(BytesAt(left[i])) - Real(BytesAt(left[i - 1])));
  }
  return climb;
}

// Where there are too few for a trend, none may be much below the one before.
std::optional<Growth> RiseOfTroughs(const Facts& facts, const Series& troughs,
                                    double error) {
  constexpr size_t kLeastTroughs = 3, kMostTroughs = 8;
  if (troughs.size() > kMostTroughs) return FindRise(troughs, facts.search);
  if (troughs.size() < kLeastTroughs) return std::nullopt;
  const SeriesPoint &first = troughs.front(), &last = troughs.back();
  const uint64_t gain = BytesAt(last) - std::min(BytesAt(last), BytesAt(first));
  const uint64_t little = gain / (3 * troughs.size());
  const auto falls = [&](const SeriesPoint& from, const SeriesPoint& to) {
    return BytesAt(to) + little < BytesAt(from);
  };
  // One step is a cache that has filled.
  if (std::ranges::adjacent_find(troughs, falls) != troughs.end() ||
      BytesAt(last) < BytesAt(troughs[troughs.size() - 2]) + little ||
      Real(gain) < 1.5 * error) {
    return std::nullopt;
  }
  const uint64_t millis = last.uptime_millis - first.uptime_millis;
  return Growth{Ratio(gain, millis), millis, Confidence::kMedium};
}

std::optional<Finding> OneHigherTrough(SeriesView troughs, double least) {
  if (troughs.size() < 2) return std::nullopt;
  const uint64_t now = BytesAt(troughs.back());
  const uint64_t before =
      BytesAt(std::ranges::max(troughs.first(troughs.size() - 1), {}, BytesAt));
  if (Real(now) < Real(before) + least) return std::nullopt;
  return Finding{VerdictKind::kUnknown, Cause::kTooEarly,
                 fmt::format("No verdict: the last whole collection left {} in "
                             "the Java heap, and none before left over {}.",
                             FormatSize(now), FormatSize(before)),
                 "", "Report again after the next."};
}

}  // namespace

std::optional<Finding> FillingHeap(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  const Series left =
      JvmSeriesOf(snapshot, &JvmCounters::heap_after_collection);
  if (left.empty() || !snapshot.jvm_flags) return std::nullopt;
  const uint64_t most = snapshot.jvm_flags->max_heap;
  const uint64_t uptime = UptimeMillis(snapshot);
  const Series troughs = TroughsOf(snapshot);
  const double error = TroughErrorOf(snapshot);

  // A tooth is no rise where troughs can tell.
  std::optional<Growth> rise = RiseOfTroughs(facts, troughs, error);
  if (!rise && troughs.size() < 3) rise = FindRise(left, facts.search);
  const uint64_t now =
      BytesAt((troughs.size() < (rise ? 3 : 1) ? left : troughs).back());
  const uint64_t least =
      std::clamp(most / 10, 4 * kMiB, std::max(now / 2, 2 * kLeastFinding));
  if (rise && rise->gained() < Real(least)) rise.reset();
  const bool is_unsure = LacksWholeCollection(
      snapshot, rise ? rise->observed_millis / 2 : uptime / 4);
  if (!rise && (now < most / 20 * 17 || is_unsure)) {
    return OneHigherTrough(troughs, error + Real(least / 2));
  }

  Finding finding = {
      VerdictKind::kOutsideMalloc, Cause::kJavaHeap,
      fmt::format("The Java heap {} after each collection: {} of its {} was "
                  "left{}.",
                  rise ? "fills further" : "stays full", FormatSize(now),
                  FormatSize(most),
                  rise ? fmt::format(", and that has gained {} {}",
                                     FormatRate(rise->bytes_per_milli),
                                     Since(rise->observed_millis, uptime))
                       : ""),
      std::string(is_unsure ? kMayBeOldGarbage : ""),
      "A heap dump (`jcmd PID GC.heap_dump FILE`) shows what keeps the "
      "objects."};
  if (is_unsure) finding.confidence = Confidence::kLow;
  return finding;
}

}  // namespace heldmem::reports

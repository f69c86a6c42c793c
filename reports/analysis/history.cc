#include "reports/analysis/history.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <unordered_map>

#include "reports/analysis/allocator_state.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/timeline.h"
#include "util/lists.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

constexpr uint64_t kLeastExcess = 4 << 20;

// Appends the instances that stand out by `figure`.
void AddOutliers(const std::vector<SnapshotSummary>& instances,
                 std::string_view what,
                 const std::function<Tally(const SnapshotSummary&)>& figure,
                 std::vector<Outlier>& outliers) {
  const std::vector<Tally> tallies = Map(instances, figure);
  std::vector<Tally> sorted = tallies;
  std::ranges::sort(sorted, {}, &Tally::bytes);
  // Both are below any outlier, so they are figures of the others.
  const Tally& median = sorted[(sorted.size() - 2) / 2];
  const uint64_t spread =
      sorted[(sorted.size() - 2) * 3 / 4].bytes - median.bytes;
  for (size_t i = 0; i < instances.size(); ++i) {
    const uint64_t bytes = tallies[i].bytes;
    if (bytes <= median.bytes) continue;
    const double noise = std::sqrt(tallies[i].variance + median.variance);
    const uint64_t least = std::max({kLeastExcess, median.bytes / 2, 4 * spread,
                                     instances[i].resident.value_or(0) / 20,
                                     static_cast<uint64_t>(4 * noise)});
    if (bytes - median.bytes >= least) {
      outliers.push_back(
          {&instances[i], std::string(what), bytes, median.bytes});
    }
  }
}

}  // namespace

Tally SnapshotSummary::HeldBy(std::string_view holder) const {
  const auto found = holders.find(holder);
  return found == holders.end() ? Tally() : found->second;
}

SnapshotSummary Summarize(const Snapshot& snapshot, const std::string& path) {
  const std::optional<Growth> rise = FindRise(
      SeriesOf(snapshot,
               [](const TimelinePoint& point) {
                 return OwnMemory(point) + point.shared_files.value_or(0);
               }),
      SearchFor(snapshot));
  return {.path = path,
          .process = snapshot.process,
          .time_millis = TimeMillis(snapshot),
          .uptime_millis = UptimeMillis(snapshot),
          .resident = ResidentBytes(snapshot),
          .ledger = snapshot.ledger,
          .jvm = MeasureJvmMemory(snapshot),
          .held = TotalOf(snapshot, View::kHeld),
          .counted_in_use = CountedInUse(snapshot.allocator),
          .holders = {},
          .exact_gain = static_cast<uint64_t>(rise ? rise->gained() : 0),
          .sampling = snapshot.sampling};
}

void AddHolders(const Snapshot& snapshot, std::span<const uint32_t> stacks,
                const Holders& holders, double least_share,
                SnapshotSummary& summary) {
  std::unordered_map<uint32_t, Tally> tallies;
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Tally& held = snapshot.stacks[i].held;
    if (!held.empty() && stacks[i] < holders.of_stack.size()) {
      tallies[holders.of_stack[stacks[i]]] += held;
    }
  }
  for (const auto& [holder, tally] : tallies) {
    if (Ratio(tally.bytes, summary.held.bytes) >= least_share) {
      summary.holders[holders.all[holder].name] = tally;
    }
  }
}

std::vector<PartSeries> PartsOver(std::span<const SnapshotSummary> summaries) {
  std::vector<PartSeries> parts;
  for (size_t i = 0; i < summaries.size(); ++i) {
    if (!summaries[i].ledger) return {};
    auto next = parts.begin();
    for (const LedgerRow& row :
         LedgerRows(summaries[i].ledger, summaries[i].jvm)) {
      auto part = std::ranges::find(parts, row.key, &PartSeries::key);
      if (part == parts.end()) {
        part = parts.insert(next, {row.key, row.label,
                                   std::vector<uint64_t>(summaries.size())});
      }
      part->bytes[i] = row.bytes;
      next = part + 1;
    }
  }
  return parts;
}

std::vector<std::string> TopHolders(const std::vector<SnapshotSummary>& series,
                                    size_t count) {
  std::map<std::string_view, uint64_t> most;
  for (const SnapshotSummary& summary : series) {
    for (const auto& [name, tally] : summary.holders) {
      most[name] = std::max(most[name], tally.bytes);
    }
  }
  std::vector<std::pair<uint64_t, std::string_view>> ranked;
  for (const auto& [name, bytes] : most) {
    uint64_t least = bytes;
    for (const SnapshotSummary& summary : series) {
      least = std::min(least, summary.HeldBy(name).bytes);
    }
    ranked.emplace_back(bytes - least + bytes / 8, name);
  }
  std::ranges::sort(ranked, std::greater<>());
  std::vector<std::string> names;
  for (const auto& [score, name] : ranked) {
    if (names.size() < count) names.emplace_back(name);
  }
  return names;
}

std::vector<Outlier> FindOutliers(
    const std::vector<SnapshotSummary>& instances) {
  std::vector<Outlier> outliers;
  if (instances.size() < 2) return outliers;

  std::set<std::string_view> names;
  for (const SnapshotSummary& instance : instances) {
    for (const auto& [name, tally] : instance.holders) {
      if (tally.bytes >= kLeastExcess) names.insert(name);
    }
  }
  for (const std::string_view name : names) {
    AddOutliers(
        instances, name,
        [&](const SnapshotSummary& m) { return m.HeldBy(name); }, outliers);
  }
  for (const PartSeries& part : PartsOver(instances)) {
    if (part.key == "malloc_in_use") continue;  // Its holders say more.
    AddOutliers(
        instances, part.label,
        [&](const SnapshotSummary& m) {
          return Tally{.bytes = part.bytes[&m - instances.data()]};
        },
        outliers);
  }

  std::ranges::stable_sort(outliers, std::greater<>(), [](const Outlier& o) {
    return o.bytes - o.typical_bytes;
  });
  std::set<const SnapshotSummary*> seen;
  std::vector<Outlier> distinct;
  for (Outlier& outlier : outliers) {
    if (seen.insert(outlier.instance).second) {
      distinct.push_back(std::move(outlier));
    }
  }
  return distinct;
}

}  // namespace heldmem::reports

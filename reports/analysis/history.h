// What other snapshots add to the one that a report is about.

#ifndef HELDMEM_REPORTS_ANALYSIS_HISTORY_H_
#define HELDMEM_REPORTS_ANALYSIS_HISTORY_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// One snapshot in brief.
struct SnapshotSummary {
  std::string path;
  ProcessInfo process;
  uint64_t time_millis = 0;
  uint64_t uptime_millis = 0;
  std::optional<uint64_t> resident;
  std::optional<Ledger> ledger;
  JvmMemory jvm;
  Tally held;
  std::optional<uint64_t> counted_in_use;  // By the allocator.
  // By Holder::name. Of an instance, only those with 1% of `held`.
  std::map<std::string, Tally, std::less<>> holders;

  // What its own memory and shared files have been gaining, by its timeline.
  uint64_t exact_gain = 0;
  SamplingInfo sampling = {};

  Tally HeldBy(std::string_view holder) const;
};

SnapshotSummary Summarize(const Snapshot& snapshot, const std::string& path);

// Fills in `summary.holders`. Stack i of `snapshot` is stack `stacks[i]` of the
// snapshot that `holders` was made from.
void AddHolders(const Snapshot& snapshot, std::span<const uint32_t> stacks,
                const Holders& holders, double least_share,
                SnapshotSummary& summary);

struct History {
  // Snapshots of the same process, oldest first and ending in the report's own.
  // Empty unless there are several. For a service, its sums at some times.
  std::vector<SnapshotSummary> series;
  // The last snapshots of the folder's other processes, newest first, without
  // `holders`.
  std::vector<SnapshotSummary> other_runs;
  // If the report's snapshot is a sum: what it is the sum of.
  std::vector<SnapshotSummary> instances;

  // If the report is on a live process: the profiled ones that descend from it.
  struct Descendants {
    uint32_t root_pid = 0;  // As the user knows it.
    size_t count = 0;
    uint64_t pss = 0;
  } descendants = {};
};

// One row of the ledger, in each of some snapshots.
struct PartSeries {
  std::string_view key;
  std::string_view label;
  std::vector<uint64_t> bytes;
};

// None unless they all have a ledger.
std::vector<PartSeries> PartsOver(std::span<const SnapshotSummary> summaries);

// The holders whose bytes changed most, or else are largest, over a series.
std::vector<std::string> TopHolders(const std::vector<SnapshotSummary>& series,
                                    size_t count);

// An instance that has far more of something than the others do.
struct Outlier {
  const SnapshotSummary* instance;
  std::string what;  // A holder's name, or a part of resident memory.
  uint64_t bytes;
  uint64_t typical_bytes;  // The median of the others.
};

// The one that differs most comes first, and none comes twice.
std::vector<Outlier> FindOutliers(
    const std::vector<SnapshotSummary>& instances);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_HISTORY_H_

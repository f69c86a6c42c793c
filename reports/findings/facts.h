// A snapshot, and what is derived from it once for all findings. Its figures
// have passed the reader's limits, so adding those of one part cannot overflow.

#ifndef HELDMEM_REPORTS_FINDINGS_FACTS_H_
#define HELDMEM_REPORTS_FINDINGS_FACTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_budget.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/makers.h"
#include "reports/analysis/scanned.h"
#include "reports/analysis/series.h"
#include "reports/analysis/suspects.h"
#include "reports/snapshot/snapshot.h"
#include "util/numbers.h"

namespace heldmem::reports {

// No part of a process's resident memory is a finding unless it is this large.
inline constexpr uint64_t kLeastFinding = 16 * kMiB;

// Resident bytes that could have come, and could go on coming, with no call
// that heldmem sees.
struct Unwatched {
  // In mappings that are partly touched, or that have no stack.
  uint64_t mappings = 0;
  // In blocks that are partly touched, or that were allocated behind our back.
  uint64_t blocks = 0;
};

struct Facts {
  // `of` and `history` must outlive this.
  Facts(const Snapshot& of, const History& history);

  // Null if there is none to go by: an allocator that we do not see looks like
  // any other mapping.
  const Ledger* ledger() const {
    return snapshot.ledger && snapshot.allocator.shadowed_by.empty()
               ? &*snapshot.ledger
               : nullptr;
  }
  // kLeastFinding for each process in a sum.
  uint64_t least_bytes() const;
  // What a leak must have gained, however large the process is.
  double least_leak() const;

  bool IsNearLimit() const;
  // Whether the cgroup has a limit, and this process is much of what is in it.
  bool OwnsContainer() const;
  // Whether `part` is most of what such a cgroup uses, and matters to its
  // limit.
  bool FillsContainer(uint64_t part) const;
  // How `series`, of the cgroup, rises, if that matters to its limit.
  std::optional<Growth> ContainerRise(const Series& series) const;

  // In a process that was attached to, the least that newer blocks have gained
  // with no gain in memory. They may stand in for older ones, whose end is
  // unseen.
  double Replaced() const;

  // What the blocks of one kind gained in the last `millis`. Reused objects
  // count with the others.
  double GainOfBlocks(BlockKind kind, uint64_t millis) const;

  // What the process's own memory gained in the last `millis`, beyond the
  // blocks, mappings, threads and shared files that came then.
  double UnexplainedGain(uint64_t millis) const;
  // The same for `rise`, if it is a large part of that.
  std::optional<Growth> UnexplainedRise() const;

  const Snapshot& snapshot;
  const std::vector<SnapshotSummary>& instances;  // If it is a sum.
  const JvmMemory jvm;
  const std::optional<Limit> limit;
  const GrowthSearch search;
  const Holders holders;
  const std::vector<ScannedHolder> scanned;
  const std::optional<JvmBudget> budget;
  // Those that are not of files or the JVM's, by their resident bytes.
  const Makers mappings_and_stacks;
  // What is handed out as blocks that are sampled too.
  const Makers python_arenas, pool_memory;

  // Exact, and empty without a timeline: the process's own memory.
  const Series memory;
  const std::optional<Growth> rise;
  // What the samples made of malloc's blocks at the same times.
  const Series held;

  const std::vector<Suspect> suspects;
  const std::optional<Pause> pause;
  const Unwatched unwatched;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FACTS_H_

// The table of all that can be found, which alone ranks the findings. A finder
// is a pure function of the facts, in a file of its own, and knows nothing of
// the others.

#ifndef HELDMEM_REPORTS_FINDINGS_FINDERS_H_
#define HELDMEM_REPORTS_FINDINGS_FINDERS_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

#include "reports/findings/finding.h"

namespace heldmem::reports {

using Finder = std::optional<Finding>(const Facts&);

Finder FindLeak, FindRetention, FindOutsideMalloc, FindTmpfs, FindPageCache,
    FindMappedFiles;

// In order of rank: the verdict is that of the first to find something.
inline constexpr std::array kFinders = {
    &FindLeak,           // Blocks from malloc keep piling up.
    &FindRetention,      // The allocator keeps what the program freed.
    &FindOutsideMalloc,  // Mappings, thread stacks or metaspace.
    &FindTmpfs,          // The container is full of files in memory.
    &FindPageCache,      // It is full of files that the kernel can drop.
    &FindMappedFiles,    // The process is.
};

// The finding of the highest rank. Without one, says that the process is
// steady, or why that cannot be said.
Finding Judge(const Facts& facts);

// Whether `part` is most of what the process's cgroup uses, and matters against
// its limit. Never for one process among many, of which the cgroup says
// nothing.
inline bool FillsContainer(const Facts& facts, uint64_t Cgroup::* part) {
  const Ledger* ledger = facts.ledger();
  const std::optional<Cgroup>& cgroup = facts.snapshot.cgroup;
  return ledger != nullptr && cgroup && cgroup->limit &&
         cgroup->anonymous < 4 * ledger->total + 2 * kLeastFinding &&
         *cgroup.*part >=
             std::max({kLeastFinding, cgroup->usage / 2, *cgroup->limit / 8});
}

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FINDERS_H_

// What the findings about the container's memory share.

#ifndef HELDMEM_REPORTS_FINDINGS_CONTAINER_H_
#define HELDMEM_REPORTS_FINDINGS_CONTAINER_H_

#include <algorithm>
#include <cstdint>
#include "reports/findings/finding.h"

namespace heldmem::reports {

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

#endif  // HELDMEM_REPORTS_FINDINGS_CONTAINER_H_

// What can be wrong with a service though no process of it shows anything.

#ifndef HELDMEM_REPORTS_FINDINGS_WORKER_FINDINGS_H_
#define HELDMEM_REPORTS_FINDINGS_WORKER_FINDINGS_H_

#include <optional>
#include <vector>

#include "reports/findings/service.h"

namespace heldmem::reports {

// `snapshots` and `sum` are as for JudgeService.
std::optional<Finding> FindCopyOnWrite(
    const Service& service, const std::vector<const Snapshot*>& snapshots,
    const Snapshot& sum);

std::optional<Finding> FindProcessPile(const Service& service);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_WORKER_FINDINGS_H_

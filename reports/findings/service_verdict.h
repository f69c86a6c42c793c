// Makes a service's findings and verdict out of those of its processes.

#ifndef HELDMEM_REPORTS_FINDINGS_SERVICE_VERDICT_H_
#define HELDMEM_REPORTS_FINDINGS_SERVICE_VERDICT_H_

#include <vector>

#include "reports/findings/service.h"

namespace heldmem::reports {

// `own` has the findings of each member. `whole` are those of the service
// alone. `limit` is that of its container.
void RankServiceFindings(const std::vector<std::vector<Finding>>& own,
                         std::vector<Finding> whole,
                         const std::optional<Limit>& limit, Service& service);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_SERVICE_VERDICT_H_

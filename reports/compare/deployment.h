// Turns a variant into the lines that put it into service.

#ifndef HELDMEM_REPORTS_COMPARE_DEPLOYMENT_H_
#define HELDMEM_REPORTS_COMPARE_DEPLOYMENT_H_

#include "reports/compare/experiment.h"

namespace heldmem::reports {

// Without heldmem, where that is possible.
Deployment DeploymentOf(const Variant& variant);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_COMPARE_DEPLOYMENT_H_

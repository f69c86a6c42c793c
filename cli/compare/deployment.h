// Turns a variant into the lines that put it into service.

#ifndef HELDMEM_CLI_COMPARE_DEPLOYMENT_H_
#define HELDMEM_CLI_COMPARE_DEPLOYMENT_H_

#include "cli/compare/experiment.h"

namespace heldmem::cli {

// Without heldmem, where that is possible.
Deployment DeploymentOf(const Variant& variant);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_DEPLOYMENT_H_

// Decides what an experiment shows, and how to act on it.

#ifndef HELDMEM_CLI_COMPARE_ANSWER_H_
#define HELDMEM_CLI_COMPARE_ANSWER_H_

#include "cli/compare/experiment.h"

namespace heldmem::cli {

Answer Decide(const Experiment& experiment);

// The lines that put a variant into service.
// Without heldmem, where that is possible.
Deployment DeploymentOf(const Variant& variant);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_ANSWER_H_

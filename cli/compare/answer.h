// Decides what an experiment shows.

#ifndef HELDMEM_CLI_COMPARE_ANSWER_H_
#define HELDMEM_CLI_COMPARE_ANSWER_H_

#include "cli/compare/experiment.h"

namespace heldmem::cli {

Answer Decide(const Experiment& experiment);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_ANSWER_H_

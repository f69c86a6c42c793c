// Runs every variant in turn, several times over. What has finished is saved,
// however it ends.

#ifndef HELDMEM_CLI_COMPARE_RUNNER_H_
#define HELDMEM_CLI_COMPARE_RUNNER_H_

#include <cstddef>
#include <string>

#include "cli/compare/experiment.h"
#include "cli/compare/workload.h"

namespace heldmem::cli {

inline constexpr std::string_view kExperimentFile = "experiment.json";

// Adds runs to the variants of `experiment`, and saves it after each: in a new
// folder, or in `experiment.folder` if that is set. Returns the signal that
// interrupted it, or 0.
int RunExperiment(const Workload& workload, size_t repeats,
                  Experiment& experiment);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_RUNNER_H_

// Gets an experiment: by running every variant in turn, several times over, or
// from the snapshots that running services left. What has finished is saved,
// however it ends.

#ifndef HELDMEM_CLI_COMPARE_RUNNER_H_
#define HELDMEM_CLI_COMPARE_RUNNER_H_

#include <cstddef>
#include <string>
#include <vector>

#include "cli/compare/experiment.h"
#include "cli/compare/trial.h"

namespace heldmem::cli {

inline constexpr std::string_view kExperimentFile = "experiment.json";

// Adds runs to the variants of `experiment`, and saves it after each: in a new
// folder, or in `experiment.folder` if that is set. Returns the signal that
// interrupted it, or 0.
int RunExperiment(const Workload& workload, size_t repeats,
                  Experiment& experiment);

// Each process of a folder's largest program is a run, and those with the same
// allocator and settings are a variant. Throws Error for a folder that has no
// snapshot that can be read.
Experiment ReadProduction(const std::vector<std::string>& folders);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_RUNNER_H_

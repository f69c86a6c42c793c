// Makes an experiment of the snapshots that running services left.

#ifndef HELDMEM_CLI_COMPARE_PRODUCTION_H_
#define HELDMEM_CLI_COMPARE_PRODUCTION_H_

#include <string>
#include <vector>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

// Each process of a folder's largest program is a run, and those with the same
// allocator and settings are a variant. Throws Error for a folder that has no
// snapshot that can be read.
Experiment ReadProduction(const std::vector<std::string>& folders);

// Whether the folder, or one directly in it, has snapshots.
bool HasSnapshots(const std::string& folder);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_PRODUCTION_H_

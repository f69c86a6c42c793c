// An experiment as JSON, which is also how it is saved. docs/compare.md lists
// the keys.

#ifndef HELDMEM_CLI_COMPARE_JSON_H_
#define HELDMEM_CLI_COMPARE_JSON_H_

#include <string>
#include <string_view>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

inline constexpr size_t kMaxExperimentBytes = 256 << 20;

std::string ExperimentToJson(const Experiment& experiment);

// Leaves the answer to be decided again. Throws Error with the cause.
Experiment ExperimentFromJson(std::string_view text);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_JSON_H_

// The environment that a variant runs in.

#ifndef HELDMEM_CLI_COMPARE_ENVIRONMENT_H_
#define HELDMEM_CLI_COMPARE_ENVIRONMENT_H_

#include <string>
#include <vector>

#include "cli/compare/experiment.h"

namespace heldmem::cli {

// "NAME=value" entries. The first of a name counts, as for getenv.
Variables ParseVariables(const std::vector<std::string>& entries);

Variables OwnEnvironment();

// Removes what would tune an allocator or disturb a run, and returns a
// description of each such setting.
std::vector<std::string> RemoveTuning(Variables& environment);

// The LD_PRELOAD of a variant. Throws UsageError if the variant names a library
// that is not there.
std::string PreloadFor(const Variant& variant,
                       const std::string& library_folder);

// `clean`, with the variant's own variables on top.
Variables EnvironmentFor(const Variant& variant, Variables clean);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_ENVIRONMENT_H_

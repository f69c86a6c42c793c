// Checks a variant against what the allocator itself reported.

#ifndef HELDMEM_CLI_COMPARE_CONFIRM_H_
#define HELDMEM_CLI_COMPARE_CONFIRM_H_

#include <string>

#include "cli/compare/experiment.h"
#include "reports/snapshot/figures.h"

namespace heldmem::cli {

// Why the variant did not take effect; empty if it did.
std::string FindMismatch(const Variant& variant,
                         const reports::AllocatorInfo& allocator);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_CONFIRM_H_

// What /proc alone tells of a process that heldmem is not in.

#ifndef HELDMEM_CLI_COMMON_FROM_PROC_H_
#define HELDMEM_CLI_COMMON_FROM_PROC_H_

#include <string>

#include "process/target.h"

namespace heldmem::cli {

// Lines for a terminal; none if it has no memory left.
std::string DescribeFromProc(const process::Target& target);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_FROM_PROC_H_

// Tells, before a program starts, that the loader will not preload into it.

#ifndef HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_
#define HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_

#include <optional>
#include <string>

namespace heldmem::process {

// These follow PATH and `#!` lines.

// As in "/bin/x is statically linked". Nothing if there is no known problem, or
// no such program.
std::optional<std::string> FindPreloadProblem(const std::string& command);

bool UsesMusl(const std::string& command);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_

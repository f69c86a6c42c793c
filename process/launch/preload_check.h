// Tells, before a program starts, that the loader will not preload into it.

#ifndef HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_
#define HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_

#include <optional>
#include <string>

namespace heldmem::process {

struct PreloadProblem {
  std::string text;  // As in "/bin/x is statically linked".
  bool fatal;        // The program would not even start with the preload.
};

// Follows PATH and `#!` lines. Nothing if there is no known problem, or no
// such program.
std::optional<PreloadProblem> FindPreloadProblem(const std::string& command);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_PRELOAD_CHECK_H_

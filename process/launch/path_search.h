// Finds a command in PATH, as execvp would.

#ifndef HELDMEM_PROCESS_LAUNCH_PATH_SEARCH_H_
#define HELDMEM_PROCESS_LAUNCH_PATH_SEARCH_H_

#include <string>

namespace heldmem::process {

// The first file that execvp would try and that `access` allows with `mode`, or
// empty. A command with a slash is returned as it is.
std::string FindInPath(const std::string& command, int mode);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_PATH_SEARCH_H_

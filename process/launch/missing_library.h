// Asks the loader whether a library would load, without running any of its
// code.

#ifndef HELDMEM_PROCESS_LAUNCH_MISSING_LIBRARY_H_
#define HELDMEM_PROCESS_LAUNCH_MISSING_LIBRARY_H_

#include <string>

namespace heldmem::process {

// What `library` needs that the loader cannot find here, as in
// "libstdc++.so.6"; empty if nothing, or if the loader cannot be asked.
std::string MissingDependency(const std::string& library);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_LAUNCH_MISSING_LIBRARY_H_

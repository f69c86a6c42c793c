// Gives an order through HotSpot's own attach mechanism, which needs no ptrace.

#ifndef HELDMEM_PROCESS_ATTACH_HOTSPOT_H_
#define HELDMEM_PROCESS_ATTACH_HOTSPOT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "process/target.h"

namespace heldmem::process {

// Returns the answer of the library at `path`; or nothing, with the cause in
// `problem`, if the JVM did not load it.
std::optional<int64_t> GiveThroughJvm(const Target& target,
                                      const std::string& order,
                                      const std::string& path,
                                      int64_t timeout_millis,
                                      std::string& problem);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_HOTSPOT_H_

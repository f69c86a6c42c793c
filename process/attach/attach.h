// Starts and stops profiling a process that runs without the preload. Each
// throws Error with the cause and what to do.

#ifndef HELDMEM_PROCESS_ATTACH_ATTACH_H_
#define HELDMEM_PROCESS_ATTACH_ATTACH_H_

#include <cstdint>
#include <string>
#include <vector>

#include "process/target.h"

namespace heldmem::process {

struct AttachOptions {
  std::string library;
  std::vector<std::string> settings;  // Each NAME=value.
  bool despite_seccomp = false;
  int64_t timeout_millis = 0;
};

// Returns a warning, or nothing.
std::string Attach(const Target& target, const AttachOptions& options);
void Detach(const Target& target, const AttachOptions& options);

bool IsAttached(const Target& target);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_ATTACH_ATTACH_H_

// What we know of the profiled program, copied at start-up because programs
// overwrite their environment. Only attaching and detaching change it.

#ifndef HELDMEM_ALLOCATOR_HOST_HOST_H_
#define HELDMEM_ALLOCATOR_HOST_HOST_H_

#include <cstdint>
#include <string_view>

#include "allocator/host/settings.h"
#include "base/text.h"

namespace heldmem {

struct Host {
  // The user means this program to be profiled.
  bool is_wanted = false;
  // False when every call passes straight through.
  bool profiling = false;
  // Its views into the environment are valid only during start-up.
  Settings settings;
  std::string_view program;
  // Absolute. HELDMEM_DIR, or else the parent of the default folder.
  Path folder;
  bool folder_is_chosen = false;
  // Each NAME=value ends in a zero byte.
  Text<4096> allocator_settings;
};

const Host& ThisHost();

// Reads the settings from `variables`, a list as the environment is. Follows
// FindPlacement. Where we are attached, it comes again with each attaching.
void RememberHost(const char* const* variables);

// For detaching.
void StopProfiling();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_HOST_HOST_H_

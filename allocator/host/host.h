// What we know of the profiled program, copied at start-up because programs
// overwrite their environment. It does not change afterwards.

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

// Reads the environment. Follows FindPlacement.
void RememberHost();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_HOST_HOST_H_

// The memory cgroup, in either version.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"

#ifndef HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_
#define HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

namespace heldmem {

// See Cgroup in the snapshot schema.
struct CgroupFigures {
  uint32_t version = 0;
  std::optional<uint64_t> limit;
  uint64_t usage = 0;
  uint64_t anonymous = 0;
  uint64_t page_cache = 0;
  uint64_t tmpfs = 0;
  std::optional<uint64_t> kernel;
};

// Reads the cgroup with the lowest limit among the process's own and the
// ancestors that it can see. `proc` is its folder in /proc. Needs about 32 KiB
// of stack.
std::optional<CgroupFigures> ReadCgroup(std::string_view proc);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

#ifndef HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_
#define HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/cgroup.h"

namespace heldmem {

// How near the process is to being killed for memory.
struct Pressure {
  uint64_t limit;
  uint64_t used;       // Against the limit, less what the kernel can reclaim.
  uint64_t own;        // This process's anonymous and shared memory.
  uint64_t untouched;  // Its private, writable addresses that are not resident.
  uint32_t threads;    // That have not ended.
};

class PressureGauge {
 public:
  // `proc` is the process's folder in /proc. A `chosen_limit` other than 0
  // applies to its resident bytes, in place of the cgroup's. Returns nothing
  // if there is no limit. Needs about 32 KiB of stack.
  std::optional<Pressure> Read(std::string_view proc, uint64_t chosen_limit);

 private:
  CgroupReader cgroup_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_

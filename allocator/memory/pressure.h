// Reads how near the process is to its memory limit, afresh each time and
// without the heap.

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
  bool kills;     // False for a limit that the user chose.
  uint64_t used;  // Against the limit, less what the kernel can reclaim.
  uint64_t all_processes;  // The part of that which is anonymous.
  uint64_t own;            // This process's anonymous and shared memory.
  uint64_t untouched;  // Its private, writable addresses that are not resident.
  uint32_t threads;
};

class PressureReader {
 public:
  // `proc` is the process's folder in /proc. A `chosen_limit` other than 0
  // applies to its `own` bytes, in place of the cgroup's. Returns nothing
  // if there is no limit. Needs about 32 KiB of stack.
  std::optional<Pressure> Read(std::string_view proc, uint64_t chosen_limit);

  // Drops what it remembers, which a fork may have left half changed.
  void Forget() { cgroup_.Forget(); }

 private:
  CgroupReader cgroup_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_

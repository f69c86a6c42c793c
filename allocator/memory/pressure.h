// Reads how near the process is to its memory limit, afresh each time and
// without the heap.

#ifndef HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_
#define HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/cgroup.h"
#include "allocator/memory/lazy_free.h"
#include "schema/limit.h"

namespace heldmem {

// How near the process is to being killed for memory.
struct Pressure {
  uint64_t limit;  // Swap included.
  bool kills;     // False for memory.high, and for a limit that the user chose.
  uint64_t used;  // Against the limit, less what the kernel can reclaim.
  uint64_t all_processes;  // The part of that which is anonymous.
  uint64_t own;            // This process's anonymous and shared memory.
  uint64_t untouched;  // Its private, writable addresses that are not resident.
  uint32_t threads;
  // What the kernel may or may not be able to reclaim. It is not in `used`.
  uint64_t uncertain = 0;
};

class PressureReader {
 public:
  // `proc` is the process's folder in /proc. A `chosen_limit` other than 0
  // applies to its `own` bytes, in place of the cgroup's. Returns nothing
  // if there is no limit. Needs about 32 KiB of stack.
  std::optional<Pressure> Read(std::string_view proc, uint64_t chosen_limit,
                               std::string_view machine = "/proc");

  // Drops what it remembers, which a fork may have left half changed.
  void Forget() {
    cgroup_.Forget();
    recount_millis_ = 0;
  }

 private:
  // A recent count, if there would be no room to spare without lazily freed
  // pages. `at_most` is the use with them, and `claimed` how many there may be.
  std::optional<OwnPages> CountIfNear(std::string_view proc, uint64_t resident,
                                      schema::Limit at_most, uint64_t claimed);
  uint64_t UncertainKernelBytes(const CgroupFigures& cgroup);
  void ApplyCgroup(std::string_view proc, CgroupFigures cgroup,
                   uint64_t resident, uint64_t anonymous, Pressure& pressure);

  CgroupReader cgroup_;

  std::optional<OwnPages> own_pages_;
  uint64_t recount_millis_ = 0;
  uint64_t used_at_count_ = 0;
  uint64_t claimed_at_count_ = 0;

  // The least by which the cgroup's kernel memory has exceeded the machine's
  // caches.
  std::optional<int64_t> least_kernel_lead_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_PRESSURE_H_

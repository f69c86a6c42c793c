// What the kernel's running counts say of a process. Sizes are in bytes, and
// all is 0 without /proc.

#ifndef HELDMEM_ALLOCATOR_MEMORY_STATUS_H_
#define HELDMEM_ALLOCATOR_MEMORY_STATUS_H_

#include <cstdint>
#include <string_view>

namespace heldmem {

struct ProcessStatus {
  uint64_t resident = 0;
  // Its three parts, from Linux 4.5.
  uint64_t anonymous = 0;
  uint64_t shared = 0;
  uint64_t files = 0;

  uint64_t peak_resident = 0;
  uint64_t swapped = 0;
  uint64_t hugetlb = 0;
  uint64_t page_tables = 0;
  uint64_t writable = 0;  // Private addresses, resident or not.
  uint32_t threads = 0;
  uint32_t parent = 0;
  uint32_t descriptor_slots = 0;  // Above every descriptor that is open.
  bool is_unfiltered = false;     // By seccomp.
};

// `proc` is the process's folder in /proc. Needs about 10 KiB of stack.
ProcessStatus ReadStatus(std::string_view proc);
ProcessStatus ReadOwnStatus();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_STATUS_H_

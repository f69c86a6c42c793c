// The kernel's list of this process's mappings.

#ifndef HELDMEM_ALLOCATOR_MEMORY_REGIONS_H_
#define HELDMEM_ALLOCATOR_MEMORY_REGIONS_H_

#include <cstdint>
#include <string_view>

#include "base/file.h"
#include "base/pages.h"
#include "platform/address_range.h"

namespace heldmem {

// ZGC keeps the Java heap in a memfd.
inline bool IsJavaHeapFile(std::string_view path) {
  return path.starts_with("/memfd:java_heap");
}

struct Region {
  enum class Kind : uint8_t {
    kAnonymous,
    kShared,  // Shared memory, which has a path but no file on a disk.
    kFile,
    kMainStack,
  };

  AddressRange range;
  Kind kind = Kind::kAnonymous;
  bool accessible = true;
  bool writable = false;
  bool is_private = true;
  bool is_java_heap_file = false;
  bool is_kernel_queue = false;  // Of io_uring, or of asynchronous I/O.
  bool is_device = false;
  bool is_forked = true;  // Whether a child gets its contents.
  // Of shared memory: a number for what is mapped, and where in it this starts.
  uint64_t object = 0;
  uint64_t offset = 0;
  uint64_t resident = 0;
  uint64_t unshared = 0;  // With other processes.
  uint64_t anonymous = 0;
  uint64_t hugetlb = 0;  // Not among the resident.
  uint64_t huge = 0;
  uint64_t swapped = 0;
  uint64_t lazy_free = 0;
};

// Appends the regions of a maps or smaps file, in order. False if there are
// none, or no memory, or if it MustStop().
bool ReadRegions(const File& smaps, StableVector<Region>& regions);

// Where the anonymous regions that follow one without a gap end.
uintptr_t ReachOf(const StableVector<Region>& regions, uint32_t index);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_REGIONS_H_

// The memory cgroup, in either version.

#ifndef HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_
#define HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"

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
  // Version 1 does not say how much of the kernel's part could be reclaimed, so
  // there this leaves all of it out.
  uint64_t unreclaimable = 0;
};

// Finding the cgroup's folder is slow, so this remembers it until the process
// is moved.
class CgroupReader {
 public:
  // Reads the cgroup with the lowest limit among the process's own and the
  // ancestors that it can see. `proc` is its folder in /proc. Needs about 32
  // KiB of stack.
  std::optional<CgroupFigures> Read(std::string_view proc);

  void Forget() { version_ = kNotLocated; }

 private:
  using CgroupPath = Text<1024>;
  static constexpr uint32_t kNotLocated = UINT32_MAX;

  void Locate(std::string_view proc);
  bool FindFolder(std::string_view proc);  // False if it could not look.

  uint32_t version_ = 0;
  CgroupPath group_;
  CgroupPath folder_;  // Empty if it is not mounted.
  size_t mount_length_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

// The memory cgroup, in either version.

#ifndef HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_
#define HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "schema/figures.h"

namespace heldmem {

struct CgroupFigures : schema::Cgroup<schema::Borrowed> {
  // Version 1 does not say how much of the kernel's part could be reclaimed, so
  // there this leaves all of it out.
  uint64_t unreclaimable = 0;
  // gVisor gives only the usage. All of it is then taken to be anonymous, which
  // is fit to watch the limit by, and not to be shown.
  bool has_parts = false;
};

// Finding the cgroup's folder is slow, so this remembers it until the process
// is moved.
class CgroupReader {
 public:
  // Reads the cgroup with the lowest limit among the process's own and the
  // ancestors that it can see. `proc` is its folder in /proc. Needs about 32
  // KiB of stack.
  std::optional<CgroupFigures> Read(std::string_view proc);

  // The folder of the cgroup that was last read.
  std::string_view binding_folder() const {
    return Prefix(folder_.view(), binding_length_);
  }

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
  size_t binding_length_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

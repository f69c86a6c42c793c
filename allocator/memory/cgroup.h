// The figures of the memory cgroup, in either version.

#ifndef HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_
#define HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/cgroup_folder.h"
#include "base/text.h"
#include "schema/figures.h"

namespace heldmem {

// Its `lazy_free` may read high; see lazy_free.h.
struct CgroupFigures : schema::Cgroup<schema::Borrowed> {
  // gVisor gives only the usage. All of it is then taken to be anonymous, which
  // is fit to watch the limit by, and not to be shown.
  bool has_parts = false;
  // The kernel's caches on the whole machine. Only for version 1, with a limit.
  std::optional<uint64_t> machine_reclaimable;
};

// What more it can take before a kill; UINT64_MAX without a limit.
uint64_t Headroom(const CgroupFigures& cgroup);

class CgroupReader {
 public:
  // Reads the cgroup with the lowest limit, of either kind, among the process's
  // own and the ancestors that it can see. `proc` is its folder in `machine`.
  // Needs about 32 KiB of stack.
  std::optional<CgroupFigures> Read(std::string_view proc,
                                    std::string_view machine = "/proc");

  // The folder of the cgroup that was last read.
  std::string_view binding_folder() const {
    return Prefix(folder_.path(), binding_length_);
  }

  void Forget() { folder_.Forget(); }

 private:
  CgroupFolder folder_;
  size_t binding_length_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_CGROUP_H_

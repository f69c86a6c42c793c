// Counts the process's pages that were given up with MADV_FREE.
//
// A cgroup goes on counting such a page after it was written again, until the
// kernel tries to take it back. Only the process's page tables tell.

#ifndef HELDMEM_ALLOCATOR_MEMORY_LAZY_FREE_H_
#define HELDMEM_ALLOCATOR_MEMORY_LAZY_FREE_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "allocator/memory/cgroup.h"

namespace heldmem {

// The kernel walks a region's page tables under the lock that mmap and brk
// need, for 6 ms a GiB or more. It is not asked to walk more than this at once.
uint64_t MostBytesToWalk();

struct OwnPages {
  uint64_t anonymous = 0;
  uint64_t lazy_free = 0;

  // Lowers the cgroup's figure to what these and other processes' pages allow.
  void Correct(CgroupFigures& cgroup) const {
    const uint64_t others =
        cgroup.anonymous - std::min(cgroup.anonymous, anonymous);
    cgroup.lazy_free = std::min(cgroup.lazy_free, lazy_free + others);
  }
};

// `proc` is the process's folder in /proc, and no region of it has more than
// `largest_region` resident. Nothing if that is too much, if it MustStop(), or
// before Linux 4.14.
std::optional<OwnPages> CountOwnPages(std::string_view proc,
                                      uint64_t largest_region);

// Corrects the figure of this process's cgroup, if it can and if it matters.
void ConfirmLazyFree(CgroupFigures& cgroup);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_LAZY_FREE_H_

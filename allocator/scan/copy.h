// What the copy of the process does: it marks all that the roots lead to, and
// reports on the samples. It has one thread, and frees nothing before it ends.

#ifndef HELDMEM_ALLOCATOR_SCAN_COPY_H_
#define HELDMEM_ALLOCATOR_SCAN_COPY_H_

#include <cstdint>

#include "allocator/profile/heap_profile.h"
#include "allocator/scan/findings.h"
#include "allocator/scan/freeze.h"
#include "allocator/scan/outside_roots.h"

namespace heldmem {

struct CopyOrder {
  int parent;
  const HeapProfile::Extent& extent;
  // Only blocks that were born within these can be called lost.
  uint64_t first_millis, last_millis;
  const StableVector<StillThread>& threads;
  const OutsideRoots& outside;
  AddressRange java_heap;
  // Whether it must be the kernel's first choice if memory runs out.
  bool must_be_victim;
  ScanFindings& findings;
};

[[noreturn]] void RunCopy(const CopyOrder& order);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_COPY_H_

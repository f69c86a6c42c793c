// In the copy: names the roots and the classes, and adds up the samples that
// came by the same way. Returns false if there is no memory.

#ifndef HELDMEM_ALLOCATOR_SCAN_RETAINERS_H_
#define HELDMEM_ALLOCATOR_SCAN_RETAINERS_H_

#include <span>

#include "allocator/scan/heap_layout.h"
#include "allocator/scan/trails.h"

namespace heldmem {

bool ListRetainers(const Copied& process,
                   std::span<const ScannedSample> samples,
                   const Trails& trails);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_RETAINERS_H_

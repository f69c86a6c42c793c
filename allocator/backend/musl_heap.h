// Reads the tables of musl's allocator, which has no statistics of its own. It
// describes each group of slots in pages that it never unmaps, and they make
// sense at any instant. So no lock is taken, and no thread is held up.

#ifndef HELDMEM_ALLOCATOR_BACKEND_MUSL_HEAP_H_
#define HELDMEM_ALLOCATOR_BACKEND_MUSL_HEAP_H_

#include <link.h>

#include <optional>

#include "allocator/backend/statistics.h"

namespace heldmem {

// Nothing if `libc` has another allocator than that of musl 1.2.1 and later.
std::optional<BackendControls> FindMuslHeap(const link_map& libc);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_MUSL_HEAP_H_

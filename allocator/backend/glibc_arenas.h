// Reads glibc's arenas directly.
//
// malloc_info needs a FILE, and so the heap, and does not say where the free
// chunks are, which is what residency, trimming and pinning turn on. The layout
// is private, so every part of it is found by its contents and checked.

#ifndef HELDMEM_ALLOCATOR_BACKEND_GLIBC_ARENAS_H_
#define HELDMEM_ALLOCATOR_BACKEND_GLIBC_ARENAS_H_

#include <link.h>

#include "allocator/backend/statistics.h"
#include "allocator/profile/heap_profile.h"

namespace heldmem {

// Leaves `has_arenas` false if the layout is not one that it knows. It takes
// each arena's lock in turn, as malloc_info does.
void ReadGlibcArenas(const link_map& libc, AllocatorStatistics& statistics);

// The first part of `range` that is a heap of glibc's; empty if none is. Takes
// no lock, and works on any thread.
AddressRange FindGlibcHeap(AddressRange range);

// Where a live block of glibc's lies.
BlockHeap LocateGlibcBlock(const void* block);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_GLIBC_ARENAS_H_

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

// Takes no lock, and works on any thread. Leaves `has_arenas` false if the
// layout is not one that it knows. An arena whose lists were too long for the
// budget, or changed too fast, is marked as an estimate and has only the free
// chunks that were reached.
void ReadGlibcArenas(const link_map& libc, WorkBudget& budget,
                     AllocatorStatistics& statistics);

// The main arena's own fields, in libc's data; or nothing.
AddressRange GlibcMainArena(const link_map& libc);

// The heap of the main arena, and whatever else the break has moved over.
AddressRange GlibcMainHeap();

// Every other heap starts at a multiple of the most that it may hold. That is
// the smaller figure under glibc.malloc.hugetlb=2.
inline constexpr uintptr_t kSmallestGlibcHeap = uintptr_t{8} << 20;
inline constexpr uintptr_t kLargestGlibcHeap = uintptr_t{64} << 20;

// The heap that starts at such a multiple; or nothing.
AddressRange GlibcHeapAt(uintptr_t start);

// Where a live block of glibc's lies.
BlockHeap LocateGlibcBlock(const void* block);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_GLIBC_ARENAS_H_

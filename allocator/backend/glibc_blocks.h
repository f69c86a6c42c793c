// Lists glibc's blocks from one header to the next. Only for a copy of the
// process, with no thread inside the allocator.

#ifndef HELDMEM_ALLOCATOR_BACKEND_GLIBC_BLOCKS_H_
#define HELDMEM_ALLOCATOR_BACKEND_GLIBC_BLOCKS_H_

#include <cstdint>

#include "allocator/backend/statistics.h"
#include "platform/address_range.h"

namespace heldmem {

// Gives `sink` nothing unless the headers lead exactly to the end of `heap`.
bool ListGlibcHeap(AddressRange heap, BlockSink& sink);

// The block that has the mapping at `start` to itself. Returns that mapping.
AddressRange ListGlibcDirectBlock(uintptr_t start, BlockSink& sink);

// What a thread has freed into its cache still seems to be in use. If `block`
// is such a cache, this calls `take` with it and with what is in it. `take`
// returns false for what is not the start of a block, or has been taken.
void ListGlibcCache(uintptr_t block,
                    bool (*take)(uintptr_t block, void* argument),
                    void* argument);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_GLIBC_BLOCKS_H_

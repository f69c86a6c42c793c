// The private bitmaps at the head of each of mimalloc 3's arenas.

#ifndef HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_ARENAS_H_
#define HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_ARENAS_H_

#include "base/pages.h"
#include "platform/address_range.h"

namespace heldmem {

// Appends the free stretches of `mapping` that await their purge. Returns false
// if it is no arena of a layout that we know. Takes no lock and cannot fault.
bool ListAwaitingPurge(AddressRange mapping,
                       StableVector<AddressRange>& stretches);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_ARENAS_H_

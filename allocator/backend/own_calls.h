// Takes over the functions that jemalloc and mimalloc have beside the standard
// ones, so that their blocks are sampled, and forgotten however they end.

#ifndef HELDMEM_ALLOCATOR_BACKEND_OWN_CALLS_H_
#define HELDMEM_ALLOCATOR_BACKEND_OWN_CALLS_H_

#include <link.h>

#include "allocator/profile/live_table.h"

namespace heldmem {

// Call each at most once, before there is a second thread, and after binding
// whatever must reach `object` directly.
void InterposeJemallocCalls(const link_map& object, BlockSource source);
void InterposeMimallocCalls(const link_map& object, BlockSource source);

bool IsJemalloc(const link_map& object);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_OWN_CALLS_H_

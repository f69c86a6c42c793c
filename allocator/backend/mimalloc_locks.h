// mimalloc 3 has mutexes and no fork handlers, so a child hangs on any that
// another thread held. We note which are in use, and the child opens them. What
// they guard is either whole after each store, or changed in a few
// instructions.

#ifndef HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_LOCKS_H_
#define HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_LOCKS_H_

#include <link.h>

namespace heldmem {

// Call before other threads exist.
void FollowMimallocLocks(const link_map& mimalloc);

// For a forked child, while it has one thread.
void OpenMimallocLocks();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_MIMALLOC_LOCKS_H_

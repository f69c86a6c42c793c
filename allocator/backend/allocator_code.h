// Whether the calling thread, or the code that its signal handler interrupted,
// may be in the middle of a call into the backend. Needs a few hundred bytes of
// stack.

#ifndef HELDMEM_ALLOCATOR_BACKEND_ALLOCATOR_CODE_H_
#define HELDMEM_ALLOCATOR_BACKEND_ALLOCATOR_CODE_H_

namespace heldmem {

bool MayBeInsideAllocator();

// That goes by the backend's exports. Call this before they are diverted.
void LocateAllocatorCode();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_ALLOCATOR_CODE_H_

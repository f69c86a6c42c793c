// The snapshot that HELDMEM_AT_EXIT asks for.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_EXIT_H_
#define HELDMEM_ALLOCATOR_TRIGGER_EXIT_H_

namespace heldmem {

// For a runtime that is about to free everything, or to leave without exit. Any
// thread may call it, any number of times, and waits for the one snapshot.
void SnapshotBeforeEnd();

// Unless that one still tells how the process ended.
void SnapshotAtExit();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_EXIT_H_

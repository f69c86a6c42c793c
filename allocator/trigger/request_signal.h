// The signal through which the heldmem command asks; see schema/request.h.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_
#define HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_

namespace heldmem {

// Installs our handler, ahead of glibc's if there is one. Safe to repeat.
void CatchRequestSignal();

// Puts back glibc's handler, or else ignores the signal, as below.
void ReleaseRequestSignal();

// After exec nothing would catch a request that is still on its way, and it
// would kill. glibc's posix_spawn ignores the signal in the same way.
void IgnoreRequestSignal();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_

// What differs where gVisor or qemu-user stands in for Linux.

#ifndef ALLOCATOR_HOST_SANDBOX_H_
#define ALLOCATOR_HOST_SANDBOX_H_

namespace heldmem {

// Whether this is qemu-user. It reads /proc, so not for the allocation path.
bool IsEmulated();

// Whether /proc tells the program's resident memory. gVisor counts 2 MiB for a
// touched page, and under qemu-user the figures are the emulator's.
bool KernelTellsResidency();

// Shows the command that a request is safe to send: see schema/request_mark.h.
// Call once the request signal is caught. The preload on Linux needs none.
void MarkAsTakingRequests();
void UnmarkAsTakingRequests();

}  // namespace heldmem

#endif  // ALLOCATOR_HOST_SANDBOX_H_

// The library's start, as named phases. Each may rely on those before it. They
// are the same for preload.cc and attach.cc, of which a library has one.

#ifndef HELDMEM_ALLOCATOR_STARTUP_H_
#define HELDMEM_ALLOCATOR_STARTUP_H_

namespace heldmem {

// In the place of Bootstrap, with `variables` for the environment's settings.
// After the first time it only takes those.
void RunEarlyPhasesWith(const char* const* variables);

// Once libc is ready, and only if this program is to be profiled.
void RunLatePhases();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_STARTUP_H_

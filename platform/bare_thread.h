// Threads that libc does not know of. One can be started even from a signal
// handler, and takes no part in libc's exit, fork or setuid. It may call libc's
// string functions and nothing else there, and has no thread_local or errno.

#ifndef PLATFORM_BARE_THREAD_H_
#define PLATFORM_BARE_THREAD_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace heldmem {

// The size of the area for cpu::PlaceControlBlock. It covers
// wherever our thread-locals and errno would be.
size_t BareThreadLocalBytes();

// The thread inherits the caller's signal mask and rights. `*id` holds its id
// until the kernel, as the thread ends, zeroes it and wakes its futex. Returns
// 0 or an errno value.
int StartBareThread(char* stack_top, void* thread_pointer, void (*function)(),
                    std::atomic<uint32_t>* id);

// Gives a bare thread a descriptor table of its own, so that the program cannot
// close or reuse what it opens. Does nothing before Linux 5.9.
void DetachDescriptors(bool keep_stderr);

// The kernel counts a thread for a moment after it has been seen to end. Waits
// for that moment to pass.
void AwaitRemoval(int id);

}  // namespace heldmem

#endif  // PLATFORM_BARE_THREAD_H_

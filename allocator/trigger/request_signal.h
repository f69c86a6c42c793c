// The signal through which the heldmem command asks; see schema/request.h.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_
#define HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_

#include <cstdint>
#include <utility>

#include "platform/cpu.h"

namespace heldmem {

namespace internal {
// Where this thread's stack was when our signal alone ended a system call; or
// 0.
extern constinit thread_local uintptr_t stack_of_cut_wait;
}  // namespace internal

// Whether that has happened since the last call, in a function that the caller
// called. A handler of the program's would be deeper by its signal's frame.
[[gnu::always_inline]] inline bool TakeCutWait() {
  constexpr uintptr_t kDeepestWait = 900;
  return cpu::StackPointer() - std::exchange(internal::stack_of_cut_wait, 0) <
         kDeepestWait;
}

// Installs our handler, ahead of glibc's if there is one. Safe to repeat.
void CatchRequestSignal();

// Puts back glibc's handler, or else ignores the signal, as below.
void ReleaseRequestSignal();

// After exec nothing would catch a request that is still on its way, and it
// would kill. glibc's posix_spawn ignores the signal in the same way.
void IgnoreRequestSignal();

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_REQUEST_SIGNAL_H_

// Makes a system call that one of our handlers has interrupted end as it would
// have without us: a wait goes on, unless a signal of the program's has come
// meanwhile. For handlers that block every signal, just before they return.

#ifndef HELDMEM_ALLOCATOR_TRIGGER_INTERRUPTED_CALL_H_
#define HELDMEM_ALLOCATOR_TRIGGER_INTERRUPTED_CALL_H_

#include <ucontext.h>

#include <cstdint>
#include <utility>

#include "platform/cpu.h"

namespace heldmem {

namespace internal {
// Where this thread's stack was when our signal alone ended a system call; or
// 0.
extern constinit thread_local uintptr_t stack_of_cut_wait;
}  // namespace internal

// The signals that the interrupted code had blocked.
uint64_t MaskOf(const ucontext_t& context);

// Whether the call is about to return EINTR for our signal alone.
bool NoteCutShort(const ucontext_t& context);

// Whether that has happened since the last call, in a function that the caller
// called. A handler of the program's would be deeper by its signal's frame.
[[gnu::always_inline]] inline bool TakeCutWait() {
  constexpr uintptr_t kDeepestWait = 900;
  return cpu::StackPointer() - std::exchange(internal::stack_of_cut_wait, 0) <
         kDeepestWait;
}

// Whether SA_RESTART decides if a system call goes on after a handler. Others,
// such as fork, always do or never do.
bool HeedsRestartFlag(int64_t number, uint64_t second_argument);

// The kernel chose to restart the call by our handler's flags. This has it
// return EINTR after all, if a handler without SA_RESTART is about to run.
void CancelRestartIfSignalled(ucontext_t& context);

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_TRIGGER_INTERRUPTED_CALL_H_

// Walks the calling thread's native stack. It never faults, whatever the stack
// holds, and takes no lock for code that it has seen before.

#ifndef HELDMEM_UNWIND_STACK_WALKER_H_
#define HELDMEM_UNWIND_STACK_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/cpu.h"
#include "unwind/code_map.h"
#include "unwind/step.h"

namespace heldmem {

// Writes the calling thread's frames to `frames`, innermost first, and returns
// how many. A stack that is not whole ends in kTruncatedFrame or kBrokenFrame.
// Safe in a signal handler, and needs a few hundred bytes of stack.
//
// Given `stop`, it ends before the first generated frame, and describes that
// there.
size_t WalkStack(CodeMap& code, std::span<FrameId> frames,
                 cpu::CallerFrame* stop = nullptr);

// Writes where on the stack the innermost frames' return addresses lie, and
// returns how many. Beyond generated code they are guesses, and if there are
// too few of those to tell a runtime's callers apart, it returns 0.
size_t FindReturnAddresses(CodeMap& code, std::span<uintptr_t> slots);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STACK_WALKER_H_

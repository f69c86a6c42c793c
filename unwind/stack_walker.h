#ifndef HELDMEM_UNWIND_STACK_WALKER_H_
#define HELDMEM_UNWIND_STACK_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/code_map.h"
#include "unwind/frame_rule.h"

namespace heldmem {

// The registers of a frame of generated code, at its call.
struct GeneratedFrame {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp;
};

// Writes the calling thread's frames to `frames`, innermost first, and returns
// how many. A stack that is not whole ends in kTruncatedFrame or kBrokenFrame.
// Safe in a signal handler, and needs a few hundred bytes of stack.
//
// Given `stop`, it ends before the first generated frame, and describes that
// there.
size_t WalkStack(CodeMap& code, std::span<FrameId> frames,
                 GeneratedFrame* stop = nullptr);

// Writes where on the stack the innermost frames' return addresses lie, and
// returns how many. Beyond generated code they are guesses, and if there are
// too few of those to tell a runtime's callers apart, it returns 0.
size_t FindReturnAddresses(CodeMap& code, std::span<uintptr_t> slots);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STACK_WALKER_H_

#ifndef HELDMEM_UNWIND_STACK_WALKER_H_
#define HELDMEM_UNWIND_STACK_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "unwind/code_map.h"
#include "unwind/frame_rule.h"

namespace heldmem {

// Writes the calling thread's frames to `frames`, innermost first, and returns
// how many. A stack that is not whole ends in kTruncatedFrame or kBrokenFrame.
// Safe in a signal handler, and needs a few hundred bytes of stack.
size_t WalkStack(CodeMap& code, std::span<FrameId> frames);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STACK_WALKER_H_

// Walks the calling thread's native stack. It never faults, whatever the stack
// holds, and takes no lock for code that it has seen before.

#ifndef HELDMEM_UNWIND_STACK_WALKER_H_
#define HELDMEM_UNWIND_STACK_WALKER_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/address_range.h"
#include "platform/cpu.h"
#include "unwind/code_map.h"
#include "unwind/step.h"

namespace heldmem {

// An interpreter's frames, innermost first. One native frame runs several.
class InterpretedFrames {
 public:
  // Whether the next ones are run by the frame at `pc`, which has `extent` of
  // the stack.
  virtual bool AreRunBy(uintptr_t pc, AddressRange extent) const = 0;
  // Writes those, or as many as fit, and returns how many.
  virtual size_t TakeRun(std::span<FrameId> frames) = 0;

 protected:
  ~InterpretedFrames() = default;
};

// Writes the calling thread's frames to `frames`, innermost first, and returns
// how many. A stack that is not whole ends in kTruncatedFrame or kBrokenFrame.
// Safe in a signal handler, and needs a few hundred bytes of stack.
//
// Given `stop`, it ends before the first generated frame, and describes that
// there. Any `interpreted` frames take the place of those that run them.
size_t WalkStack(CodeMap& code, std::span<FrameId> frames,
                 cpu::CallerFrame* stop = nullptr,
                 InterpretedFrames* interpreted = nullptr);

// Writes where on the stack the innermost frames' return addresses lie, and
// returns how many. Beyond generated code they are guesses, and if there are
// too few of those to tell a runtime's callers apart, it returns 0.
size_t FindReturnAddresses(CodeMap& code, std::span<uintptr_t> slots);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STACK_WALKER_H_

// Finds the shape of a frame that DWARF does not describe, as musl's are, by
// following its code to a return and adding up what that does to the stack. It
// gives no answer rather than a doubtful one.

#ifndef HELDMEM_UNWIND_WAY_OUT_H_
#define HELDMEM_UNWIND_WAY_OUT_H_

#include <cstdint>
#include <optional>

#include "platform/cpu.h"
#include "unwind/call_frames.h"

namespace heldmem {

struct WayOut {
  std::optional<cpu::FrameShape> shape;
  // Known also where the rest of the way is not, as in V8's builtins.
  bool keeps_frame_pointer = false;
};

// `pc` is the frame's next instruction, which is `after_call` unless a signal
// stopped it. Needs 8 KiB of stack, and reads only the module's code.
WayOut FollowWayOut(const LoadedImage& image, uintptr_t pc, bool after_call);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_WAY_OUT_H_

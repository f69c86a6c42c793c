// Frame ids, and the step from a frame to its caller. An id never changes its
// meaning, so stacks are stored as ids.

#ifndef HELDMEM_UNWIND_STEP_H_
#define HELDMEM_UNWIND_STEP_H_

#include <cstdint>

#include "platform/cpu.h"

namespace heldmem {

// Identifies an instruction of one build of one file, wherever it was loaded.
using FrameId = uint32_t;

// Frames that are not in any module.
inline constexpr FrameId kHiddenFrame = 0;  // Never stored in a stack.
inline constexpr FrameId kTruncatedFrame = 1;
inline constexpr FrameId kBrokenFrame = 2;
inline constexpr FrameId kGeneratedFrame = 3;
inline constexpr FrameId kNoJavaFramesFrame = 4;
inline constexpr FrameId kUnknownMethodFrame = 5;
inline constexpr FrameId kUnknownFunctionFrame = 6;
// Each is the whole stack of the mappings that a runtime makes for all its
// code.
inline constexpr FrameId kPythonArenasFrame = 7;
inline constexpr FrameId kPythonStacksFrame = 8;
inline constexpr FrameId kGoHeapFrame = 9;
inline constexpr FrameId kOlderMemoryFrame = 10;
// From here on, frames of the CodeMap, and then RuntimeFrames.
inline constexpr FrameId kFirstOrdinaryFrame = 11;
inline constexpr FrameId kFirstRuntimeFrame = 1U << 26;

// A frame's id and rule in one word, which threads can share without a lock.
class Step : public cpu::PackedRule {
 public:
  constexpr Step() = default;
  constexpr Step(FrameId frame, FrameRule rule) : PackedRule(rule, frame) {}

  FrameId frame() const { return rest(); }
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_STEP_H_

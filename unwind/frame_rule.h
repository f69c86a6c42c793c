#ifndef HELDMEM_UNWIND_FRAME_RULE_H_
#define HELDMEM_UNWIND_FRAME_RULE_H_

#include <cstdint>

namespace heldmem {

// How to get from a frame to its caller's, for one instruction address. The
// canonical frame address (CFA) is the caller's stack pointer, and the return
// address lies just below it.
struct FrameRule {
  enum Kind : uint8_t {
    kUnknown,    // The walk cannot go on.
    kFromRsp,    // CFA = rsp + offset.
    kFromRbp,    // CFA = rbp + offset.
    kFromRbx,    // CFA = rbx + offset, as in the loader's trampolines.
    kRealigned,  // CFA = *(rbp - offset), and the caller's rbp is *rbp.
    kSignal,     // A ucontext_t lies at rsp.
    kOutermost,  // There is no caller.
    kGenerated,  // As kFromRbp, for code that no module holds.
  };

  static constexpr uint32_t kMaxOffsetWords = (1U << 23) - 1;
  // A slot is a number of words below the CFA, or one of these.
  static constexpr uint32_t kUnchanged = 0;
  static constexpr uint32_t kLost = 63;

  Kind kind = kUnknown;
  uint32_t offset_words = 0;
  uint32_t rbp_slot = kUnchanged;
  uint32_t rbx_slot = kUnchanged;
};

// For code that starts with "push %rbp; mov %rsp, %rbp".
inline constexpr FrameRule kFramePointerRule = {.kind = FrameRule::kFromRbp,
                                                .offset_words = 2,
                                                .rbp_slot = 2,
                                                .rbx_slot = FrameRule::kLost};

// Identifies an instruction of one build of one file, wherever it was loaded.
using FrameId = uint32_t;

// Frames that are not in any module.
inline constexpr FrameId kHiddenFrame = 0;  // Never stored in a stack.
inline constexpr FrameId kTruncatedFrame = 1;
inline constexpr FrameId kBrokenFrame = 2;
inline constexpr FrameId kGeneratedFrame = 3;
inline constexpr FrameId kNoJavaFramesFrame = 4;
inline constexpr FrameId kUnknownMethodFrame = 5;
// From here on, frames of the CodeMap, and then JavaFrames.
inline constexpr FrameId kFirstOrdinaryFrame = 6;
inline constexpr FrameId kFirstJavaFrame = 1U << 26;

// A frame's id and rule in one word, which threads can share without a lock.
class Step {
 public:
  constexpr Step() = default;
  constexpr Step(FrameId frame, FrameRule rule)
      : bits_(uint64_t{frame} << 38 | uint64_t{rule.offset_words} << 15 |
              rule.rbp_slot << 9 | rule.rbx_slot << 3 | rule.kind) {}

  FrameId frame() const { return bits_ >> 38; }
  uint64_t offset() const {
    return (bits_ >> 15 & FrameRule::kMaxOffsetWords) * 8;
  }
  uint32_t rbp_slot() const { return bits_ >> 9 & 63; }
  uint32_t rbx_slot() const { return bits_ >> 3 & 63; }
  FrameRule::Kind kind() const {
    return static_cast<FrameRule::Kind>(bits_ & 7);
  }

  // Whether the rule is kFramePointerRule, rbx aside.
  bool has_frame_pointer() const {
    constexpr uint64_t kCompared = (uint64_t{1} << 38) - 1 - (63 << 3);
    return ((bits_ ^ Step(0, kFramePointerRule).bits_) & kCompared) == 0;
  }

 private:
  uint64_t bits_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_FRAME_RULE_H_

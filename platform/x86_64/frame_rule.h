// How to get from a frame to its caller's, for one instruction address. The
// canonical frame address (CFA) is the caller's stack pointer, and the return
// address lies just below it.

#ifndef PLATFORM_X86_64_FRAME_RULE_H_
#define PLATFORM_X86_64_FRAME_RULE_H_

#include <cstdint>

#include "platform/common/frames.h"

namespace heldmem::cpu {

struct FrameRule {
  enum Kind : uint8_t {
    kUnknown,    // The walk cannot go on.
    kFromSp,     // CFA = rsp + offset.
    kFromFp,     // CFA = rbp + offset.
    kFromSpare,  // CFA = rbx + offset, as in the loader's trampolines.
    kRealigned,  // CFA = *(rbp - offset), and the caller's rbp is *rbp.
    kSignal,     // A ucontext_t lies at rsp.
    kOutermost,  // There is no caller.
    kGenerated,  // As kFromFp, for code that no module holds.
  };

  static constexpr uint32_t kMaxOffsetWords = (1U << 23) - 1;
  // A slot is a number of words below the CFA, or one of these.
  static constexpr uint32_t kUnchanged = 0;
  static constexpr uint32_t kLost = 63;

  Kind kind = kUnknown;
  uint32_t offset_words = 0;
  uint32_t fp_slot = kUnchanged;
  uint32_t spare_slot = kUnchanged;
};

// For code that starts with "push %rbp; mov %rsp, %rbp".
inline constexpr FrameRule kFramePointerRule = {.kind = FrameRule::kFromFp,
                                                .offset_words = 2,
                                                .fp_slot = 2,
                                                .spare_slot = FrameRule::kLost};

// A rule in the low kBits of a word. The rest is the user's.
class PackedRule {
 public:
  static constexpr int kBits = 38;

  constexpr PackedRule() = default;
  constexpr PackedRule(FrameRule rule, uint32_t rest)
      : bits_(uint64_t{rest} << kBits | uint64_t{rule.offset_words} << 15 |
              rule.fp_slot << 9 | rule.spare_slot << 3 | rule.kind) {}

  uint32_t rest() const { return bits_ >> kBits; }
  uint64_t offset() const {
    return (bits_ >> 15 & FrameRule::kMaxOffsetWords) * 8;
  }
  uint32_t fp_slot() const { return bits_ >> 9 & 63; }
  uint32_t spare_slot() const { return bits_ >> 3 & 63; }
  FrameRule::Kind kind() const {
    return static_cast<FrameRule::Kind>(bits_ & 7);
  }

  // Whether it needs a register that StepOutOfPlainFrame loses.
  bool needs_spare() const { return kind() == FrameRule::kFromSpare; }

  // Whether it is kFramePointerRule, the spare register aside.
  bool has_frame_pointer() const {
    constexpr uint64_t kCompared = (uint64_t{1} << kBits) - 1 - (63 << 3);
    return ((bits_ ^ PackedRule(kFramePointerRule, 0).bits_) & kCompared) == 0;
  }

 private:
  uint64_t bits_ = 0;
};

// By its number in DWARF.
constexpr Register RegisterNumbered(uint64_t number) {
  return number == 7    ? Register::kSp
         : number == 6  ? Register::kFp
         : number == 3  ? Register::kSpare
         : number == 16 ? Register::kPc
                        : Register::kOther;
}

// Of kind kUnknown if no rule can say it.
FrameRule RuleFor(const FrameShape& frame);

}  // namespace heldmem::cpu

#endif  // PLATFORM_X86_64_FRAME_RULE_H_

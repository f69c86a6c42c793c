// How to get from a frame to its caller's, for one instruction address. The
// canonical frame address (CFA) is the caller's stack pointer. The return
// address is in the link register until the function saves it: with GCC at the
// bottom of its frame, and with others at the top.

#ifndef HELDMEM_PLATFORM_AARCH64_FRAME_RULE_H_
#define HELDMEM_PLATFORM_AARCH64_FRAME_RULE_H_

#include <cstdint>

#include "platform/common/frames.h"

namespace heldmem::cpu {

struct FrameRule {
  enum Kind : uint8_t {
    kUnknown,    // The walk cannot go on.
    kFromSp,     // CFA = sp + offset.
    kFromFp,     // CFA = x29 + offset.
    kChained,    // x29 points to a FrameRecord, somewhere below the CFA.
    kSignal,     // A siginfo_t and a ucontext_t lie at sp.
    kOutermost,  // There is no caller.
    kGenerated,  // As kFromFp, for code that no module holds.
  };
  enum PcPlace : uint8_t {
    kInLink,
    kAboveBase,
    kBelowCfa,
    kOnGoroutine,  // As kAboveBase, but the base is not in x29.
  };
  enum FpPlace : uint8_t { kUnchanged, kBeforePc, kLost };

  static constexpr uint32_t kMaxOffsetWords = (1U << 22) - 1;
  static constexpr uint32_t kMaxPcWords = (1U << 9) - 1;

  Kind kind = kUnknown;
  uint32_t offset_words = 0;
  PcPlace pc_place = kInLink;
  uint32_t pc_words = 0;
  FpPlace fp_place = kUnchanged;
};

// For code that has run "mov x29, sp".
inline constexpr FrameRule kFramePointerRule = {
    FrameRule::kChained, 2, FrameRule::kAboveBase, 1, FrameRule::kBeforePc};

// A rule in the low kBits of a word. The rest is the user's.
class PackedRule {
 public:
  static constexpr int kBits = 38;

  constexpr PackedRule() = default;
  constexpr PackedRule(FrameRule rule, uint32_t rest)
      : bits_(uint64_t{rest} << kBits | uint64_t{rule.offset_words} << 16 |
              rule.pc_words << 7 | rule.pc_place << 5 | rule.fp_place << 3 |
              rule.kind) {}

  uint32_t rest() const { return bits_ >> kBits; }
  uint64_t offset() const {
    return (bits_ >> 16 & FrameRule::kMaxOffsetWords) * 8;
  }
  auto pc_place() const {
    return static_cast<FrameRule::PcPlace>(bits_ >> 5 & 3);
  }
  auto fp_place() const {
    return static_cast<FrameRule::FpPlace>(bits_ >> 3 & 3);
  }
  auto kind() const { return static_cast<FrameRule::Kind>(bits_ & 7); }

  // From the base register, if it was saved.
  uint64_t pc_offset() const {
    const uint64_t bytes = (bits_ >> 7 & FrameRule::kMaxPcWords) * 8;
    return pc_place() == FrameRule::kBelowCfa ? offset() - bytes : bytes;
  }

  // No frame is based on a third register.
  static bool needs_spare() { return false; }

 private:
  uint64_t bits_ = 0;
};

// By its number in DWARF.
constexpr Register RegisterNumbered(uint64_t number) {
  return number == 31   ? Register::kSp
         : number == 29 ? Register::kFp
         : number == 30 ? Register::kPc
                        : Register::kOther;
}

// Of kind kUnknown if no rule can say it.
FrameRule RuleFor(const FrameShape& frame);

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_AARCH64_FRAME_RULE_H_

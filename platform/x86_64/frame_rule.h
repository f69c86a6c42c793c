// How to get from a frame to its caller's, for one instruction address. The
// canonical frame address (CFA) is the caller's stack pointer, and the return
// address lies just below it.

#ifndef PLATFORM_X86_64_FRAME_RULE_H_
#define PLATFORM_X86_64_FRAME_RULE_H_

#include <cstdint>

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

  // Whether it is kFramePointerRule, the spare register aside.
  bool has_frame_pointer() const {
    constexpr uint64_t kCompared = (uint64_t{1} << kBits) - 1 - (63 << 3);
    return ((bits_ ^ PackedRule(kFramePointerRule, 0).bits_) & kCompared) == 0;
  }

 private:
  uint64_t bits_ = 0;
};

// What DWARF says of one frame.
struct DwarfFrame {
  // DWARF's numbers for the registers that rules refer to.
  enum Register : uint8_t { kSpare = 3, kFp = 6, kSp = 7, kPc = 16 };

  // Where the caller's value of a register is.
  struct Saved {
    bool unchanged;
    bool behind_itself;  // At the address that the register now holds.
    uint64_t below_cfa;  // Huge if it is not relative to the CFA.
  };

  // CFA = base + offset, or the word at that address.
  int cfa_base;
  int64_t cfa_offset;
  bool cfa_is_loaded;
  Saved pc, fp, spare;
};

// Of kind kUnknown if no rule can say it.
FrameRule RuleFor(const DwarfFrame& frame);

}  // namespace heldmem::cpu

#endif  // PLATFORM_X86_64_FRAME_RULE_H_

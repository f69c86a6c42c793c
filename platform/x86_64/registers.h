// Applies FrameRules to registers. Memory is read only through the given
// `stack`, whose Read(address, &word) may fail, and ReadOwn may fail sooner.

#ifndef PLATFORM_X86_64_REGISTERS_H_
#define PLATFORM_X86_64_REGISTERS_H_

#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "platform/x86_64/frame_rule.h"

namespace heldmem::cpu {

// The registers that rules refer to, for one frame. Callee-saved ones are
// tracked by where their value is, since few frames need it. 0 means lost.
struct Registers {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp_at;
  uintptr_t spare_at;
  bool interrupted;
};

// The registers of the function that this is inlined in. They refer to `saved`.
[[gnu::always_inline]] inline Registers CaptureRegisters(
    uintptr_t (&saved)[2]) {
  Registers now = {};
  asm volatile(
      "mov %%rbp, 0(%2)\n"
      "mov %%rbx, 8(%2)\n"
      "mov %%rsp, %1\n"
      "lea 0(%%rip), %0"
      : "=&a"(now.pc), "=&d"(now.sp)
      : "c"(saved)
      : "memory");
  now.fp_at = reinterpret_cast<uintptr_t>(&saved[0]);
  now.spare_at = reinterpret_cast<uintptr_t>(&saved[1]);
  now.interrupted = true;
  return now;
}

// A return address as it was saved, without its signature.
inline uintptr_t PlainAddress(uintptr_t saved) { return saved; }

// Where the pc of a frame that has made a call was read from.
inline uintptr_t ReturnAddressSlot(const Registers& caller) {
  return caller.sp - 8;
}

namespace internal {

inline uintptr_t SavedAt(uintptr_t cfa, uint32_t slot, uintptr_t unchanged) {
  const uintptr_t saved = slot == FrameRule::kLost ? 0 : cfa - 8 * slot;
  return slot == FrameRule::kUnchanged ? unchanged : saved;
}

template <typename Stack>
bool StepOverSignal(Stack& stack, Registers& now) {
  const uintptr_t saved = now.sp + offsetof(ucontext_t, uc_mcontext.gregs);
  now.fp_at = saved + 8 * REG_RBP;
  now.spare_at = saved + 8 * REG_RBX;
  now.interrupted = true;
  return stack.Read(saved + 8 * REG_RIP, &now.pc) &&
         stack.Read(saved + 8 * REG_RSP, &now.sp);
}

}  // namespace internal

// Changes `now` to the caller's registers. Stacks grow down, which also ends a
// cycle of garbage, unless the frame `may_switch_stacks`.
template <typename Stack>
[[gnu::always_inline]] inline bool StepOut(PackedRule rule,
                                           bool may_switch_stacks, Stack& stack,
                                           Registers& now) {
  using internal::SavedAt;
  uintptr_t cfa = now.sp + rule.offset();
  if (rule.kind() != FrameRule::kFromSp) {
    if (rule.kind() == FrameRule::kUnknown) return false;
    if (rule.kind() == FrameRule::kSignal) {
      return internal::StepOverSignal(stack, now);
    }
    uintptr_t base;
    if (!stack.Read(
            rule.kind() == FrameRule::kFromSpare ? now.spare_at : now.fp_at,
            &base)) {
      return false;
    }
    cfa = base + rule.offset();
    if (rule.kind() == FrameRule::kRealigned &&
        !stack.Read(base - rule.offset(), &cfa)) {
      return false;
    }
    if (cfa <= now.sp && !may_switch_stacks) return false;
    if (rule.kind() == FrameRule::kRealigned) {
      now = {0, cfa, base, 0, false};
      return stack.Read(cfa - 8, &now.pc);
    }
  }
  now = {0, cfa, SavedAt(cfa, rule.fp_slot(), now.fp_at),
         SavedAt(cfa, rule.spare_slot(), now.spare_at), false};
  return stack.Read(cfa - 8, &now.pc);
}

// Likewise, but only for a plain frame, as nearly all are; any other leaves
// `now` as it is. It loses the spare register. Where there is a frame pointer,
// the next frame need not wait for this one's rule.
template <typename Stack>
[[gnu::always_inline]] inline bool StepOutOfPlainFrame(PackedRule rule,
                                                       const Stack& stack,
                                                       Registers& now) {
  uintptr_t cfa, callers_fp_at, caller;
  if (rule.kind() == FrameRule::kFromSp) {
    cfa = now.sp + rule.offset();
    callers_fp_at = internal::SavedAt(cfa, rule.fp_slot(), now.fp_at);
  } else if (rule.has_frame_pointer() &&
             stack.ReadOwn(now.fp_at, &callers_fp_at)) {
    cfa = callers_fp_at + sizeof(FrameRecord);
  } else {
    return false;
  }
  if (cfa <= now.sp || !stack.ReadOwn(cfa - 8, &caller) ||
      static_cast<intptr_t>(caller) <= 0) [[unlikely]] {
    return false;
  }
  now = {caller, cfa, callers_fp_at, 0, false};
  return true;
}

}  // namespace heldmem::cpu

#endif  // PLATFORM_X86_64_REGISTERS_H_

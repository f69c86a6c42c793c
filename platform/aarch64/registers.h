// Applies FrameRules to registers. Memory is read only through the given
// `stack`, whose Read(address, &word) may fail, and ReadOwn may fail sooner.

#ifndef HELDMEM_PLATFORM_AARCH64_REGISTERS_H_
#define HELDMEM_PLATFORM_AARCH64_REGISTERS_H_

#include <signal.h>
#include <ucontext.h>

#include <cstddef>
#include <cstdint>

#include "platform/aarch64/frame_rule.h"

namespace heldmem::cpu {

// The registers that rules refer to, for one frame. Some are tracked by where
// their value is, since few frames need it. 0 means lost.
struct Registers {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t fp_at;
  uintptr_t pc_at;
  uintptr_t link_at;  // Only an interrupted frame has one.
  bool interrupted;
  // If the frame that it called had only a chain, its true sp may be higher.
  // But code generators put the record at the top.
  enum : uint8_t { kExact, kLikely, kFloor } sp_is;
};

// The registers of the function that this is inlined in, which has saved its
// link by then. They refer to `saved`.
[[gnu::always_inline]] inline Registers CaptureRegisters(
    uintptr_t (&saved)[2]) {
  Registers now = {};
  asm volatile(
      "str x29, [%2]\n"
      "mov %1, sp\n"
      "adr %0, ."
      : "=&r"(now.pc), "=&r"(now.sp)
      : "r"(saved)
      : "x30", "memory");
  now.fp_at = reinterpret_cast<uintptr_t>(&saved[0]);
  now.interrupted = true;
  return now;
}

// A return address as it was saved, without its signature. The instruction does
// nothing on a CPU that cannot sign.
[[gnu::always_inline]] inline uintptr_t PlainAddress(uintptr_t saved) {
  register uintptr_t link asm("x30") = saved;
  asm("hint #7" : "+r"(link));  // xpaclri
  return link;
}

// Where the pc of a frame that has made a call was read from.
inline uintptr_t ReturnAddressSlot(const Registers& caller) {
  return caller.pc_at;
}

namespace internal {

template <typename Stack>
bool StepOverSignal(Stack& stack, Registers& now) {
  const uintptr_t saved =
      now.sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
  const uintptr_t general = saved + offsetof(mcontext_t, regs);
  now = {0,
         0,
         general + 8 * 29,
         saved + offsetof(mcontext_t, pc),
         general + 8 * 30,
         true,
         Registers::kExact};
  return stack.Read(now.pc_at, &now.pc) &&
         stack.Read(saved + offsetof(mcontext_t, sp), &now.sp);
}

// asmcgocall leaves the goroutine at `sp`, and then how far below the top of
// its stack it was. That top is the goroutine's second word.
template <typename Stack>
bool FindGoroutineRecord(Stack& stack, uintptr_t sp, uintptr_t* record) {
  uintptr_t goroutine = 0, depth = 0, top = 0;
  if (!stack.Read(sp, &goroutine) || !stack.Read(sp + 8, &depth) ||
      !stack.Read(goroutine + 8, &top)) {
    return false;
  }
  *record = top - depth - 8;
  return true;
}

// All but its pc.
inline Registers CallerOf(PackedRule rule, uintptr_t base,
                          const Registers& now) {
  const uintptr_t pc_at = rule.pc_place() == FrameRule::kInLink
                              ? now.link_at
                              : base + rule.pc_offset();
  const uintptr_t fp_at = rule.fp_place() == FrameRule::kBeforePc ? pc_at - 8
                          : rule.fp_place() == FrameRule::kLost   ? 0
                                                                  : now.fp_at;
  return {0,
          base + rule.offset(),
          fp_at,
          pc_at,
          0,
          false,
          rule.kind() == FrameRule::kChained     ? Registers::kFloor
          : rule.kind() == FrameRule::kGenerated ? Registers::kLikely
                                                 : Registers::kExact};
}

}  // namespace internal

// Changes `now` to the caller's registers. Stacks grow down, which also ends a
// cycle of garbage, unless the frame `may_switch_stacks`.
template <typename Stack>
[[gnu::always_inline]] inline bool StepOut(PackedRule rule,
                                           bool may_switch_stacks, Stack& stack,
                                           Registers& now) {
  constexpr uintptr_t kLargestUnknownFrame = 64 << 10;
  if (rule.kind() == FrameRule::kUnknown) return false;
  if (rule.kind() == FrameRule::kSignal) {
    // The kernel leaves a FrameRecord too, but at the far end.
    return now.sp_is != Registers::kFloor &&
           internal::StepOverSignal(stack, now);
  }
  uintptr_t base = now.sp, fp = 0;
  if (rule.pc_place() == FrameRule::kOnGoroutine) {
    if (!internal::FindGoroutineRecord(stack, now.sp, &base)) return false;
  } else if (rule.kind() != FrameRule::kFromSp) {
    if (!stack.Read(now.fp_at, &base) ||
        (base + rule.offset() <= now.sp && !may_switch_stacks)) {
      return false;
    }
  } else if (now.sp_is != Registers::kExact &&
             rule.fp_place() == FrameRule::kBeforePc &&
             stack.Read(now.fp_at, &fp) &&
             fp + 8 - rule.pc_offset() - now.sp < kLargestUnknownFrame) {
    base = fp + 8 - rule.pc_offset();  // Its own record says where it is.
  } else if (now.sp_is == Registers::kFloor) {
    return false;
  }
  now = internal::CallerOf(rule, base, now);
  if (!stack.Read(now.pc_at, &now.pc)) return false;
  now.pc = PlainAddress(now.pc);
  return true;
}

// Likewise, but only for a plain frame, as nearly all are; any other leaves
// `now` as it is.
template <typename Stack>
[[gnu::always_inline]] inline bool StepOutOfPlainFrame(PackedRule rule,
                                                       const Stack& stack,
                                                       Registers& now) {
  uintptr_t base = now.sp;
  if (now.sp_is != Registers::kExact || (rule.kind() != FrameRule::kFromSp &&
                                         (rule.kind() != FrameRule::kFromFp ||
                                          !stack.ReadOwn(now.fp_at, &base)))) {
    return false;
  }
  Registers caller = internal::CallerOf(rule, base, now);
  if (caller.sp <= now.sp || !stack.ReadOwn(caller.pc_at, &caller.pc))
      [[unlikely]] {
    return false;
  }
  caller.pc = PlainAddress(caller.pc);
  if (static_cast<intptr_t>(caller.pc) <= 0) [[unlikely]]
    return false;
  now = caller;
  return true;
}

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_AARCH64_REGISTERS_H_

#include "platform/aarch64/stubs.h"

#include <errno.h>

#include <cstring>

#include "platform/aarch64/instructions.h"

asm(R"(
  .pushsection .text
  .balign 4
  .globl heldmem_call_with_stack_at, heldmem_clone
  .hidden heldmem_call_with_stack_at, heldmem_clone

  .type heldmem_call_with_stack_at, %function
heldmem_call_with_stack_at:
  .cfi_startproc
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa_offset 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, sp
  .cfi_def_cfa_register x29
  mov sp, x2
  blr x1
  mov sp, x29
  ldp x29, x30, [sp], #16
  .cfi_def_cfa sp, 0
  .cfi_restore x29, x30
  ret
  .cfi_endproc
  .size heldmem_call_with_stack_at, . - heldmem_call_with_stack_at

  .type heldmem_clone, %function
heldmem_clone:
  .cfi_startproc
  mov x9, x4
  mov x4, x2
  mov x8, #220  // clone
  svc #0
  cbz x0, 1f
  ret
1:
  .cfi_undefined x30
  mov x29, #0
  blr x9
  mov x0, #0
  mov x8, #93  // exit
  svc #0
  .cfi_endproc
  .size heldmem_clone, . - heldmem_clone
  .popsection
)");

namespace heldmem::cpu {
namespace {

constexpr uint32_t kSystemCall = 0xd4000001;

// One of the records that follow the general registers in a signal's frame.
struct StateRecord {
  uint32_t magic, bytes;
};

}  // namespace

// Thread-local storage lies above the pointer, after two words of libc's.
void* PlaceControlBlock(std::span<char> area) {
  return &area[PageSize() - 2 * sizeof(uintptr_t)];
}

// The vDSO has the way back.
KernelAction KernelAction::For(Handler handler, uint64_t flags, uint64_t mask) {
  return {handler, flags, nullptr, mask};
}

// The result has taken the first argument's place.
bool FollowsCallWith(const ucontext_t& context, int /*first*/, int second,
                     int third) {
  const auto* general = context.uc_mcontext.regs;
  return general[0] == 0 && static_cast<int>(general[1]) == second &&
         static_cast<int>(general[2]) == third;
}

namespace {

// Code may be execute-only, but the kernel checks that without a fault.
bool IsSystemCall(uintptr_t address) {
  constexpr int kSetMask = 135;
  return Trap(kSetMask, {-1, static_cast<int64_t>(address & ~7), 0, 8}) ==
             -EINVAL &&
         *reinterpret_cast<const uint32_t*>(address) == kSystemCall;
}

}  // namespace

InterruptedThread::InterruptedThread(const ucontext_t& context) {
  const mcontext_t& machine = context.uc_mcontext;
  pc = machine.pc;
  stack_in_use = sp = machine.sp;
  call_was_cut_short = static_cast<int64_t>(machine.regs[0]) == -EINTR &&
                       IsSystemCall(pc - sizeof kSystemCall);
  registers[0] = {reinterpret_cast<const char*>(machine.regs),
                  sizeof machine.regs};
  // The vectors come first, and their longer forms after.
  const auto* start = reinterpret_cast<const char*>(machine.__reserved);
  size_t size = 0;
  for (StateRecord record; size < sizeof machine.__reserved;
       size += record.bytes) {
    memcpy(&record, start + size, sizeof record);
    if (record.bytes == 0) break;
  }
  registers[1] = {start, size};
}

void RepeatCall(ucontext_t& context, int64_t number, uint64_t first_argument) {
  context.uc_mcontext.regs[0] = first_argument;
  context.uc_mcontext.regs[8] = number;
  context.uc_mcontext.pc -= sizeof kSystemCall;
}

void SetCallArgument(ucontext_t& context, size_t index, uint64_t value) {
  context.uc_mcontext.regs[index] = value;
}

NextCall::NextCall(const ucontext_t& context) {
  if (!IsSystemCall(context.uc_mcontext.pc)) return;
  number = static_cast<int64_t>(context.uc_mcontext.regs[8]);
  second_argument = context.uc_mcontext.regs[1];
}

void CutShortNextCall(ucontext_t& context) {
  context.uc_mcontext.regs[0] = -EINTR;
  context.uc_mcontext.pc += sizeof kSystemCall;
}

// A jump needs a register for its target, so only the kernel can restore them
// all.
void LeaveHandler(const ucontext_t& /*context*/) {}

uintptr_t FirstReturnAddress(const ucontext_t& context) {
  return context.uc_mcontext.regs[30];
}

void AdoptThreadPointer(uintptr_t pointer) {
  asm volatile("msr tpidr_el0, %0" : : "r"(pointer) : "memory");
}

}  // namespace heldmem::cpu

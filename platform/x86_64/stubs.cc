#include "platform/x86_64/stubs.h"

#include <errno.h>
#include <sys/syscall.h>

#include <cstring>

#include "platform/x86_64/instructions.h"

extern "C" void heldmem_return_from_signal();
extern "C" [[noreturn]] void heldmem_leave_handler(const greg_t* general,
                                                   const void* vectors,
                                                   uint64_t features,
                                                   const void* mask);

// It lays the registers just below the thread's red zone, where the vectors may
// have been, so that a further signal can come at any instruction.
asm(R"(
  .pushsection .text
  .globl heldmem_leave_handler
  .hidden heldmem_leave_handler
heldmem_leave_handler:
  mov %edx, %eax
  shr $32, %rdx
  xrstor64 (%rsi)
  mov (%rcx), %rcx
  mov 120(%rdi), %rsp
  sub $128, %rsp
  .irp index, 16, 17, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0
  push 8 * \index(%rdi)
  .endr
  push %rcx
  mov $14, %eax               # rt_sigprocmask(SIG_SETMASK, mask, 0, 8)
  mov $2, %edi
  mov %rsp, %rsi
  xor %edx, %edx
  mov $8, %r10d
  syscall
  .irp register, rcx, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
  pop %\register
  .endr
  popfq
  ret $128
  .popsection
)");

asm(R"(
  .pushsection .text
  .globl heldmem_call_with_stack_at, heldmem_clone, heldmem_return_from_signal
  .hidden heldmem_call_with_stack_at, heldmem_clone, heldmem_return_from_signal

  .type heldmem_call_with_stack_at, @function
heldmem_call_with_stack_at:
  .cfi_startproc
  push %rbp
  .cfi_def_cfa_offset 16
  .cfi_offset %rbp, -16
  mov %rsp, %rbp
  .cfi_def_cfa_register %rbp
  mov %rdx, %rsp
  call *%rsi
  leave
  .cfi_def_cfa %rsp, 8
  ret
  .cfi_endproc
  .size heldmem_call_with_stack_at, . - heldmem_call_with_stack_at

  .type heldmem_clone, @function
heldmem_clone:
  .cfi_startproc
  mov %r8, %r9
  mov %rcx, %r8
  mov %rdx, %r10
  mov $56, %eax  # clone
  syscall
  test %rax, %rax
  jz 1f
  ret
1:
  .cfi_undefined %rip
  xor %ebp, %ebp
  call *%r9
  xor %edi, %edi
  mov $60, %eax  # exit
  syscall
  .cfi_endproc
  .size heldmem_clone, . - heldmem_clone

  # Unwinders know a signal frame by exactly these bytes.
  nop
heldmem_return_from_signal:
  mov $15, %rax  # rt_sigreturn
  syscall
  .popsection
)");

namespace heldmem::cpu {

// Thread-local storage lies below the block. Compiled code expects the block to
// point to itself, and reads the stack protector's word from it.
void* PlaceControlBlock(std::span<char> area) {
  auto* block = reinterpret_cast<void**>(area.last(PageSize()).data());
  return *block = static_cast<void*>(block);
}

KernelAction KernelAction::For(Handler handler, uint64_t flags, uint64_t mask) {
  constexpr uint64_t kHasRestorer = 0x04000000;
  return {handler, flags | kHasRestorer, heldmem_return_from_signal, mask};
}

namespace {

// How the kernel describes the xsave area of a signal's frame.
struct Extension {
  uint32_t magic, bytes;
  uint64_t features;

  bool exists() const { return magic == 0x46505853; }
};

Extension ExtensionOf(const ucontext_t& context) {
  constexpr size_t kOffset = 464;
  Extension extension;
  memcpy(&extension,
         reinterpret_cast<const char*>(context.uc_mcontext.fpregs) + kOffset,
         sizeof extension);
  return extension;
}

}  // namespace

InterruptedThread::InterruptedThread(const ucontext_t& context) {
  constexpr uintptr_t kRedZone = 128;
  const greg_t* general = context.uc_mcontext.gregs;
  pc = general[REG_RIP];
  sp = general[REG_RSP];
  stack_in_use = sp - kRedZone;
  // The syscall instruction leaves its return address in rcx.
  const bool follows_call = general[REG_RCX] == general[REG_RIP] ||
                            general[REG_RCX] == general[REG_RIP] + 2;
  call_was_cut_short = general[REG_RAX] == -EINTR && follows_call;
  registers[0] = {reinterpret_cast<const char*>(general),
                  REG_RIP * sizeof *general};
  // No caller keeps anything in a vector register.
  const auto* vectors =
      reinterpret_cast<const char*>(context.uc_mcontext.fpregs);
  if (vectors == nullptr || follows_call) return;
  constexpr size_t kLegacyBytes = 512;
  const Extension extension = ExtensionOf(context);
  registers[1] = {vectors, extension.exists() ? extension.bytes : kLegacyBytes};
}

bool FollowsCallWith(const ucontext_t& context, int first, int second,
                     int third) {
  const greg_t* registers = context.uc_mcontext.gregs;
  return static_cast<int>(registers[REG_RDI]) == first &&
         static_cast<int>(registers[REG_RSI]) == second &&
         static_cast<int>(registers[REG_RDX]) == third;
}

uintptr_t FirstReturnAddress(const ucontext_t& context) {
  return *reinterpret_cast<uintptr_t*>(context.uc_mcontext.gregs[REG_RSP]);
}

void RepeatCall(ucontext_t& context, int64_t number,
                uint64_t /*first_argument*/) {
  greg_t* general = context.uc_mcontext.gregs;
  general[REG_RAX] = number;
  general[REG_RIP] -= 2;
}

void SetCallArgument(ucontext_t& context, size_t index, uint64_t value) {
  constexpr int kRegisters[] = {REG_RDI, REG_RSI, REG_RDX,
                                REG_R10, REG_R8,  REG_R9};
  context.uc_mcontext.gregs[kRegisters[index]] = static_cast<greg_t>(value);
}

NextCall::NextCall(const ucontext_t& context) {
  const greg_t* general = context.uc_mcontext.gregs;
  if (general[REG_RCX] != general[REG_RIP] + 2) return;
  number = general[REG_RAX];
  second_argument = general[REG_RSI];
}

void CutShortNextCall(ucontext_t& context) {
  context.uc_mcontext.gregs[REG_RAX] = -EINTR;
  context.uc_mcontext.gregs[REG_RIP] += 2;
}

void LeaveHandler(const ucontext_t& context) {
  constexpr unsigned kAutoDisarm = 1U << 31;
  if (context.uc_mcontext.fpregs == nullptr || !ExtensionOf(context).exists() ||
      (context.uc_stack.ss_flags & kAutoDisarm) != 0) {
    return;
  }
  heldmem_leave_handler(context.uc_mcontext.gregs, context.uc_mcontext.fpregs,
                        ExtensionOf(context).features, &context.uc_sigmask);
}

void AdoptThreadPointer(uintptr_t pointer) {
  constexpr int64_t kSetFs = 0x1002;
  Trap(SYS_arch_prctl, {kSetFs, static_cast<int64_t>(pointer)});
}

}  // namespace heldmem::cpu

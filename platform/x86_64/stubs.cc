#include "platform/x86_64/stubs.h"

#include <errno.h>
#include <sys/syscall.h>

#include <cstring>

#include "platform/x86_64/instructions.h"

extern "C" void heldmem_return_from_signal();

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

InterruptedThread::InterruptedThread(const ucontext_t& context) {
  constexpr uintptr_t kRedZone = 128;
  const greg_t* general = context.uc_mcontext.gregs;
  pc = general[REG_RIP];
  stack_in_use = general[REG_RSP] - kRedZone;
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
  constexpr size_t kLegacyBytes = 512, kExtensionAt = 464;
  constexpr uint32_t kHasExtension = 0x46505853;
  uint32_t extension[2];
  memcpy(extension, vectors + kExtensionAt, sizeof extension);
  registers[1] = {vectors,
                  extension[0] == kHasExtension ? extension[1] : kLegacyBytes};
}

void AdoptThreadPointer(uintptr_t pointer) {
  constexpr int64_t kSetFs = 0x1002;
  Trap(SYS_arch_prctl, {kSetFs, static_cast<int64_t>(pointer)});
}

}  // namespace heldmem::cpu

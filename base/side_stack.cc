#include "base/side_stack.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "base/syscall.h"

extern "C" {
void heldmem_call_on_stack(void* argument, void (*function)(void*), char* top);
// The kernel's clone, whose child calls `function` and ends.
int64_t heldmem_clone(uint64_t flags, char* top, void* parent_id,
                      void* child_id, void* thread_pointer, void (*function)());
}

asm(R"(
  .pushsection .text
  .globl heldmem_call_on_stack, heldmem_clone
  .hidden heldmem_call_on_stack, heldmem_clone

  .type heldmem_call_on_stack, @function
heldmem_call_on_stack:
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
  .size heldmem_call_on_stack, . - heldmem_call_on_stack

  .type heldmem_clone, @function
heldmem_clone:
  .cfi_startproc
  mov %rcx, %r10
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
  .popsection
)");

namespace heldmem {
namespace {

char* AlignDown(char* address) {
  return address - reinterpret_cast<uintptr_t>(address) % 64;
}

}  // namespace

void CallOnStack(std::span<char> stack, void (*function)(void*),
                 void* argument) {
  heldmem_call_on_stack(argument, function,
                        AlignDown(stack.data() + stack.size()));
}

bool StartBareThread(std::span<char> stack, void (*function)(),
                     std::atomic<uint32_t>* id) {
  // Exactly pthread_create's flags, which is all that some sandboxes allow.
  constexpr uint64_t kFlags =
      CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
      CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  // Compiled code expects a control block that points to itself, and reads the
  // stack protector's word from it.
  constexpr size_t kControlBlockSize = 256;
  char* block = AlignDown(stack.data() + stack.size() - kControlBlockSize);
  *reinterpret_cast<char**>(block) = block;
  return heldmem_clone(kFlags, block, id, id, block, function) > 0;
}

void DetachDescriptors(bool keep_stderr) {
  constexpr int kCloseRange = 436;
  constexpr int kUnshareFirst = 2;
  if (Syscall(kCloseRange, STDERR_FILENO + 1, ~0U, kUnshareFirst) == 0) {
    Syscall(kCloseRange, 0, keep_stderr ? STDOUT_FILENO : STDERR_FILENO, 0);
  }
}

void AwaitRemoval(int id) {
  // Bounded, because a debugger can hold on to the thread.
  const timespec nap = {0, 20'000};
  for (int i = 0;
       i < 1000 && id != 0 && Syscall(SYS_tgkill, ProcessId(), id, 0) == 0;
       ++i) {
    Syscall(SYS_nanosleep, &nap, nullptr);
  }
}

}  // namespace heldmem

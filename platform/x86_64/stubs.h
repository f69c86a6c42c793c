// How to write functions that are entered or left in unusual ways.

#ifndef PLATFORM_X86_64_STUBS_H_
#define PLATFORM_X86_64_STUBS_H_

#include "platform/common/stubs.h"

// Defines the exported function NAME. It calls the C function ROUTE with its
// own arguments, and jumps to the function that ROUTE returns. So that function
// sees NAME's caller as its own, and may return twice.
#define HELDMEM_ROUTED_FUNCTION(NAME, ROUTE)             \
  asm(".pushsection .text\n"                             \
      ".globl " #NAME                                    \
      "\n"                                               \
      ".type " #NAME ", @function\n" #NAME               \
      ":\n"                                              \
      ".cfi_startproc\n"                                 \
      ".irp register, rdi, rsi, rdx, rcx, r8, r9, rax\n" \
      "push %\\register\n"                               \
      ".cfi_adjust_cfa_offset 8\n"                       \
      ".endr\n"                                          \
      "call " #ROUTE                                     \
      "\n"                                               \
      "mov %rax, %r11\n"                                 \
      ".irp register, rax, r9, r8, rcx, rdx, rsi, rdi\n" \
      "pop %\\register\n"                                \
      ".cfi_adjust_cfa_offset -8\n"                      \
      ".endr\n"                                          \
      "jmp *%r11\n"                                      \
      ".cfi_endproc\n"                                   \
      ".size " #NAME ", . - " #NAME                      \
      "\n"                                               \
      ".popsection")

// Marks a function that may be entered with a misaligned stack.
#define HELDMEM_ALIGNS_STACK [[gnu::force_align_arg_pointer]]

// Marks a signal handler. qemu-user misaligns its stack.
#define HELDMEM_SIGNAL_HANDLER HELDMEM_ALIGNS_STACK

#endif  // PLATFORM_X86_64_STUBS_H_

// How to write functions that are entered or left in unusual ways.

#ifndef HELDMEM_PLATFORM_AARCH64_STUBS_H_
#define HELDMEM_PLATFORM_AARCH64_STUBS_H_

#include "platform/common/stubs.h"

// Defines the exported function NAME. It calls the C function ROUTE with its
// own arguments, and jumps to the function that ROUTE returns. So that function
// sees NAME's caller as its own, and may return twice.
#define HELDMEM_ROUTED_FUNCTION(NAME, ROUTE) \
  asm(".pushsection .text\n"                 \
      ".balign 4\n"                          \
      ".globl " #NAME                        \
      "\n"                                   \
      ".type " #NAME ", %function\n" #NAME   \
      ":\n"                                  \
      ".cfi_startproc\n"                     \
      "stp x29, x30, [sp, #-80]!\n"          \
      ".cfi_def_cfa_offset 80\n"             \
      ".cfi_offset x29, -80\n"               \
      ".cfi_offset x30, -72\n"               \
      "stp x0, x1, [sp, #16]\n"              \
      "stp x2, x3, [sp, #32]\n"              \
      "stp x4, x5, [sp, #48]\n"              \
      "stp x6, x7, [sp, #64]\n"              \
      "bl " #ROUTE                           \
      "\n"                                   \
      "mov x16, x0\n"                        \
      "ldp x0, x1, [sp, #16]\n"              \
      "ldp x2, x3, [sp, #32]\n"              \
      "ldp x4, x5, [sp, #48]\n"              \
      "ldp x6, x7, [sp, #64]\n"              \
      "ldp x29, x30, [sp], #80\n"            \
      ".cfi_def_cfa_offset 0\n"              \
      ".cfi_restore x29, x30\n"              \
      "br x16\n"                             \
      ".cfi_endproc\n"                       \
      ".size " #NAME ", . - " #NAME          \
      "\n"                                   \
      ".popsection")

// The CPU insists on an aligned stack, so neither has anything to do.
#define HELDMEM_ALIGNS_STACK
#define HELDMEM_SIGNAL_HANDLER

#endif  // HELDMEM_PLATFORM_AARCH64_STUBS_H_

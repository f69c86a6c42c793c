// The shapes of platform/stack_shapes.h that take assembly.

asm(R"(
  .pushsection .text
  .balign 4
  .globl WithoutDwarf, WithFalseFramePointer, WithoutAnyClue, WithBaseInSpare
  .globl WithNothingButCode, WithoutFramePointer

  // Its record is at the bottom, as GCC's are, and it signs its return address.
WithoutDwarf:
  hint #25
  stp x29, x30, [sp, #-48]!
  mov x29, sp
  blr x0
  ldp x29, x30, [sp], #48
  hint #29
  ret
  .size WithoutDwarf, . - WithoutDwarf

WithFalseFramePointer:
  .cfi_startproc
  stp x29, x30, [sp, #-16]!
  .cfi_def_cfa x29, 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  mov x29, x1
  blr x0
  ldp x29, x30, [sp], #16
  ret
  .cfi_endproc
  .size WithFalseFramePointer, . - WithFalseFramePointer

  // There is no spare register here. Its record is at the top, as Clang's are.
WithBaseInSpare:
  .cfi_startproc
  stp x29, x30, [sp, #-16]!
  mov x29, sp
  .cfi_def_cfa x29, 16
  .cfi_offset x29, -16
  .cfi_offset x30, -8
  sub x9, sp, #64
  and sp, x9, #-64
  blr x0
  mov sp, x29
  ldp x29, x30, [sp], #16
  ret
  .cfi_endproc
  .size WithBaseInSpare, . - WithBaseInSpare

WithNothingButCode:
  stp x29, x30, [sp, #-32]!
  sub sp, sp, #48
  mov x29, #1
  blr x0
  b 1f
  brk #0
1:
  add sp, sp, #48
  ldp x29, x30, [sp], #32
  ret
  .size WithNothingButCode, . - WithNothingButCode

WithoutAnyClue:
  stp x19, x30, [sp, #-16]!
  mov x19, sp
  blr x0
  mov sp, x19
  ldp x19, x30, [sp], #16
  ret
  .size WithoutAnyClue, . - WithoutAnyClue

WithoutFramePointer:
  .cfi_startproc
  hint #25
  .cfi_negate_ra_state
  stp x29, x30, [sp, #-32]!
  .cfi_def_cfa_offset 32
  .cfi_offset x29, -32
  .cfi_offset x30, -24
  mov x29, #1
  blr x0
  ldp x29, x30, [sp], #32
  hint #29
  ret
  .cfi_endproc
  .size WithoutFramePointer, . - WithoutFramePointer
  .popsection
)");

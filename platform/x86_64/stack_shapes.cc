// The shapes of platform/stack_shapes.h that take assembly.

asm(R"(
  .pushsection .text
  .globl WithoutDwarf, WithFalseFramePointer, WithoutAnyClue, WithBaseInSpare
  .globl WithNothingButCode, WithoutFramePointer

WithoutDwarf:
  push %rbp
  mov %rsp, %rbp
  call *%rdi
  pop %rbp
  ret
  .size WithoutDwarf, . - WithoutDwarf

WithFalseFramePointer:
  .cfi_startproc
  push %rbp
  mov %rsp, %rbp
  .cfi_def_cfa %rbp, 16
  .cfi_offset %rbp, -16
  mov %rsi, %rbp
  call *%rdi
  pop %rbp
  ret
  .cfi_endproc
  .size WithFalseFramePointer, . - WithFalseFramePointer

WithBaseInSpare:
  .cfi_startproc
  push %rbx
  mov %rsp, %rbx
  .cfi_def_cfa %rbx, 16
  .cfi_offset %rbx, -16
  and $-64, %rsp
  call *%rdi
  mov %rbx, %rsp
  pop %rbx
  ret
  .cfi_endproc
  .size WithBaseInSpare, . - WithBaseInSpare

WithNothingButCode:
  push %rbp
  sub $32, %rsp
  mov $1, %ebp
  call *%rdi
  jmp 1f
  ud2
1:
  add $32, %rsp
  pop %rbp
  ret
  .size WithNothingButCode, . - WithNothingButCode

WithoutAnyClue:
  push %rbx
  mov %rsp, %rbx
  call *%rdi
  mov %rbx, %rsp
  pop %rbx
  ret
  .size WithoutAnyClue, . - WithoutAnyClue

WithoutFramePointer:
  .cfi_startproc
  .irp register, rbp, rbx, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  .cfi_offset %rbp, -16
  .cfi_offset %rbx, -24
  mov $1, %ebp
  mov $1, %ebx
  call *%rdi
  pop %rax
  pop %rbx
  pop %rbp
  ret
  .cfi_endproc
  .size WithoutFramePointer, . - WithoutFramePointer
  .popsection
)");

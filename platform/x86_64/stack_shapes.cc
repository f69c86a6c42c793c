#include "platform/x86_64/stack_shapes.h"

#include <alloca.h>

#include <cstddef>

namespace {

volatile size_t unknown_size = 100;

// Keeps `storage` in the frame, and the call from becoming a jump.
[[gnu::always_inline]] inline void CallWith(Inner inner, const void* storage) {
  inner();
  asm volatile("" : : "r"(storage) : "memory");
}

}  // namespace

void WithoutFramePointer(Inner inner) {
  asm volatile("mov $1, %%ebp; mov $1, %%ebx" : : : "rbp", "rbx");
  CallWith(inner, nullptr);
}

void WithHugeFrame(Inner inner) {
  char storage[1 << 20];
  storage[0] = 0;
  CallWith(inner, storage);
}

void WithAlloca(Inner inner) { CallWith(inner, alloca(unknown_size)); }

void WithRealignedStack(Inner inner) {
  alignas(256) char storage[8] = {};
  CallWith(inner, alloca(unknown_size));
  asm volatile("" : : "r"(storage) : "memory");
}

[[gnu::noinline]] void Recursively(Inner inner, int depth) {
  depth > 1 ? Recursively(inner, depth - 1) : inner();
  asm volatile("");
}

asm(R"(
  .pushsection .text
  .globl WithoutDwarf, WithFalseFramePointer, WithoutAnyClue, WithBaseInRbx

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

WithBaseInRbx:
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
  .size WithBaseInRbx, . - WithBaseInRbx

WithoutAnyClue:
  push %rax
  call *%rdi
  pop %rax
  ret
  .size WithoutAnyClue, . - WithoutAnyClue
  .popsection
)");

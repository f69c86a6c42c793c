// Frames of each shape that the walker must get through. Each function calls
// `inner` from such a frame. They have C names, which tests look for.

#ifndef HELDMEM_PLATFORM_X86_64_STACK_SHAPES_H_
#define HELDMEM_PLATFORM_X86_64_STACK_SHAPES_H_

#include <cstdint>

extern "C" {

using Inner = void (*)();

// Keeps garbage in rbp and rbx.
void WithoutFramePointer(Inner inner);
void WithHugeFrame(Inner inner);
void WithAlloca(Inner inner);
void WithRealignedStack(Inner inner);
// As the loader's trampolines do.
void WithBaseInRbx(Inner inner);
void Recursively(Inner inner, int depth);

// The first has a frame pointer, and the second nothing.
void WithoutDwarf(Inner inner);
void WithoutAnyClue(Inner inner);

// Its DWARF says that rbp is the frame pointer.
void WithFalseFramePointer(Inner inner, uintptr_t rbp);

}  // extern "C"

#endif  // HELDMEM_PLATFORM_X86_64_STACK_SHAPES_H_

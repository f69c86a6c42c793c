// Frames of each shape that the walker must get through. Each function calls
// `inner` from such a frame. They have C names, which tests look for.

#ifndef HELDMEM_PLATFORM_STACK_SHAPES_H_
#define HELDMEM_PLATFORM_STACK_SHAPES_H_

#include <cstdint>

extern "C" {

using Inner = void (*)();

// Keeps garbage in the frame pointer and the spare register.
void WithoutFramePointer(Inner inner);
void WithHugeFrame(Inner inner);
void WithAlloca(Inner inner);
void WithRealignedStack(Inner inner);
// As the loader's trampolines do.
void WithBaseInSpare(Inner inner);
void Recursively(Inner inner, int depth);

// None has DWARF. The first has a frame pointer, the second shows its size on
// its way out, and the third does neither.
void WithoutDwarf(Inner inner);
void WithNothingButCode(Inner inner);
void WithoutAnyClue(Inner inner);

// Its DWARF says that `fp` is its frame pointer.
void WithFalseFramePointer(Inner inner, uintptr_t fp);

}  // extern "C"

#endif  // HELDMEM_PLATFORM_STACK_SHAPES_H_

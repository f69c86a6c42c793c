// Walks the calling thread's Java frames, as HotSpot itself would. It only
// reads the JVM's memory: it calls nothing there, and waits for nobody.

#ifndef UNWIND_JAVA_JAVA_STACK_H_
#define UNWIND_JAVA_JAVA_STACK_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "platform/cpu.h"
#include "unwind/java/vm_layout.h"
#include "unwind/step.h"

namespace heldmem {

// `thread` is the caller's JavaThread, and `top` is where native code was
// called from, if that is known. Writes at least one frame, innermost first,
// and returns how many. A stack that is not whole ends in kTruncatedFrame or
// kNoJavaFramesFrame.
size_t WalkJavaStack(const VmLayout& layout, uintptr_t thread,
                     const cpu::CallerFrame& top, std::span<FrameId> frames);

}  // namespace heldmem

#endif  // UNWIND_JAVA_JAVA_STACK_H_

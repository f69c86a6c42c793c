// Corrects AsyncGetCallTrace under a call through the FFM API.
//
// Such a call goes through a stub, and AsyncGetCallTrace takes the compiled
// caller of a stub to be at the next point that has debug information. What is
// inlined there can be any other method. So the right point is read here, from
// the compiler's own tables.

#ifndef HELDMEM_UNWIND_JAVA_DOWNCALL_H_
#define HELDMEM_UNWIND_JAVA_DOWNCALL_H_

#include <cstddef>
#include <span>

#include "platform/cpu.h"
#include "unwind/java/call_trace.h"
#include "unwind/java/vm_layout.h"
#include "unwind/stack_walker.h"

namespace heldmem {

// The first `count` of `frames` are AsyncGetCallTrace's answer for `top`.
// Returns the new count. Changes nothing unless the tables, as read here, give
// that same wrong answer. It only reads the JVM's memory, and cannot fault.
size_t CorrectDowncall(const VmLayout& layout, const cpu::CallerFrame& top,
                       std::span<CallFrame> frames, size_t count);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_DOWNCALL_H_

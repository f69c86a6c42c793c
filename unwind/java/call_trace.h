// HotSpot's AsyncGetCallTrace, which no header declares.

#ifndef HELDMEM_UNWIND_JAVA_CALL_TRACE_H_
#define HELDMEM_UNWIND_JAVA_CALL_TRACE_H_

#include <jni.h>

#include <cstddef>
#include <optional>
#include <span>

#include "platform/cpu.h"
#include "unwind/java/vm_layout.h"
#include "unwind/runtime_frames.h"
#include "unwind/stack_walker.h"

namespace heldmem {

struct CallFrame {
  jint bytecode_index;
  jmethodID method;
};

struct CallTrace;
using GetCallTraceFunction = void(CallTrace* trace, jint depth, void* ucontext);

struct CallTracer {
  GetCallTraceFunction* function = nullptr;
  std::optional<VmLayout> layout;
};

// The calling thread's Java frames, innermost first and `depth` at most; none
// if the JVM cannot walk them now. `top` is where native code was called from,
// if that is known. The result lies in `scratch`, of RuntimeScratchBytes(depth)
// bytes.
std::span<const BytecodeSite> GetCallTrace(const CallTracer& tracer,
                                           JNIEnv* jni,
                                           const cpu::CallerFrame& top,
                                           size_t depth, void* scratch);

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_JAVA_CALL_TRACE_H_

#include "unwind/java/call_trace.h"

#include <ucontext.h>

#include <cstring>
#include <new>

#include "platform/cpu.h"
#include "platform/page.h"
#include "unwind/java/downcall.h"

namespace heldmem {

struct CallTrace {
  JNIEnv* jni;
  jint frame_count;  // Or a negative reason for failing.
  CallFrame* frames;
};

namespace {

// The thread counts as running Java code, and the top frame gave no way in.
constexpr jint kUnknownJavaFrame = -5;
constexpr jint kUnwalkableJavaFrame = -6;

constexpr jint kInNativeMethod = -3;  // As a bytecode index.

constexpr uintptr_t kLargestStubFrame = 1024;

void Ask(GetCallTraceFunction* function, const cpu::CallerFrame& top,
         size_t depth, ucontext_t& context, CallTrace& trace) {
  cpu::WriteContext(top, context);
  function(&trace, static_cast<jint>(depth), &context);
}

}  // namespace

std::span<const BytecodeSite> GetCallTrace(const CallTracer& tracer,
                                           JNIEnv* jni,
                                           const cpu::CallerFrame& top,
                                           size_t depth, void* scratch) {
  static_assert(sizeof(CallFrame) == 16);
  auto& context = *new (scratch) ucontext_t{};
  auto* frames = reinterpret_cast<CallFrame*>(static_cast<char*>(scratch) +
                                              sizeof context);
  CallTrace trace = {jni, 0, frames};
  Ask(tracer.function, top, depth, context, trace);

  // A critical FFM call leaves no record of its caller. Its stub keeps a frame
  // pointer, so start again from the method that called the stub.
  cpu::FrameRecord saved;
  if ((trace.frame_count == kUnknownJavaFrame ||
       trace.frame_count == kUnwalkableJavaFrame) &&
      top.fp - top.sp <= kLargestStubFrame &&
      ProbeAndRead(reinterpret_cast<const decltype(saved)*>(top.fp), &saved)) {
    Ask(tracer.function, {saved.pc, top.fp + sizeof saved, saved.fp}, depth,
        context, trace);
  }

  size_t count = trace.frame_count > 0 ? trace.frame_count : 0;
  if (tracer.layout && count > 0 && top.pc != 0 &&
      frames[0].bytecode_index != kInNativeMethod) {
    count = CorrectDowncall(*tracer.layout, top, {frames, depth}, count);
  }

  // In place: each site is smaller than the frame that it replaces.
  auto* sites = reinterpret_cast<BytecodeSite*>(frames);
  for (size_t i = 0; i < count; ++i) {
    const BytecodeSite site(frames[i].method, frames[i].bytecode_index);
    memcpy(static_cast<void*>(&sites[i]), &site, sizeof site);
  }
  return {sites, count};
}

}  // namespace heldmem

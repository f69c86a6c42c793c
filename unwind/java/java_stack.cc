#include "unwind/java/java_stack.h"

#include <optional>

#include "unwind/java/code_blob.h"
#include "unwind/java/java_method.h"
#include "unwind/java/vm_reader.h"

namespace heldmem {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);

// In words below an interpreted frame's pointer. The bytecode pointer's place
// depends on the JDK, and nothing near it points into the bytecode.
constexpr uintptr_t kCallerSpSlot = 1, kMethodSlot = 3;
constexpr uintptr_t kBytecodeSlots[] = {7, 8, 9};

constexpr int32_t kNoIndex = -1;

class JavaWalk {
 public:
  JavaWalk(const VmLayout& layout, uintptr_t thread, std::span<FrameId> frames)
      : vm_(layout), at_(layout.frames), thread_(thread), frames_(frames) {}

  size_t Run(const cpu::CallerFrame& top) {
    // A thread that leaves Java code records its last frame in an anchor,
    // unless the call is one that cannot block.
    const bool anchored =
        ResumeAt(thread_ + at_.thread_anchor) == Outcome::kGoOn;
    if (!anchored) now_ = top;
    Outcome outcome = Outcome::kGoOn;
    for (bool first = true; outcome == Outcome::kGoOn; first = false) {
      const uintptr_t sp = now_.sp;
      outcome = StepOut(first && !anchored);
      if (outcome == Outcome::kGoOn && now_.sp <= sp) outcome = Outcome::kLost;
    }
    if (outcome == Outcome::kDone && depth_ > 0) return depth_;
    // Without an anchor, only reaching the end shows that the start was right.
    if (outcome == Outcome::kLost && !anchored) depth_ = 0;
    frames_[depth_] =
        outcome == Outcome::kCut ? kTruncatedFrame : kNoJavaFramesFrame;
    return depth_ + 1;
  }

 private:
  enum class Outcome : uint8_t { kGoOn, kDone, kCut, kLost };

  Outcome StepOut(bool in_leaf_call) {
    if (at_.interpreter.Contains(now_.pc)) return StepOutOfInterpreter();
    if (now_.pc == at_.call_stub_return_address) {
      // Native code called Java. Its record of that starts with the thread.
      const uintptr_t call = vm_.Read(now_.fp - cpu::kJavaCallRecordBytes);
      if (vm_.Read(call) != thread_) return Outcome::kLost;
      return ResumeAt(call + at_.call_anchor);
    }
    const std::optional<CodeBlob> blob = CodeBlob::Holding(vm_, now_.pc);
    if (!blob) return Outcome::kLost;
    Outcome outcome = Outcome::kGoOn;
    bool deoptimizes = false;
    if (blob->NameStartsWith("nmethod")) {
      outcome = AddCompiled(*blob, in_leaf_call);
    } else if (blob->NameStartsWith("native nmethod")) {
      outcome = Add(JavaMethod(vm_, blob->Method()), kNoIndex);
    } else if (blob->FrameBytes() == 0) {
      return StepOutOfUnsizedStub(*blob);
    } else {
      deoptimizes = blob->NameStartsWith("Deoptimization") ||
                    blob->NameStartsWith("UncommonTrap");
    }
    const uintptr_t sp = now_.sp + blob->FrameBytes();
    ReturnThrough(sp - sizeof(cpu::FrameRecord), sp);
    // The frames that replace a compiled one are filled in last.
    if (deoptimizes && at_.interpreter.Contains(now_.pc)) return Outcome::kLost;
    return outcome;
  }

  Outcome StepOutOfInterpreter() {
    const uintptr_t fp = now_.fp;
    const JavaMethod method(vm_, vm_.Read(fp - kWord * kMethodSlot));
    const AddressRange bytecode = method.Bytecode();
    int32_t index = kNoIndex;
    for (const uintptr_t slot : kBytecodeSlots) {
      const uintptr_t pointer = vm_.Read(fp - kWord * slot);
      if (!bytecode.Contains(pointer)) continue;
      index = static_cast<int32_t>(pointer - bytecode.start);
      break;
    }
    ReturnThrough(fp, vm_.Read(fp - kWord * kCallerSpSlot));
    return Add(method, index);
  }

  Outcome StepOutOfUnsizedStub(const CodeBlob& stub) {
    // A virtual thread's outer frames are still in the Java heap.
    if (stub.NameContains("continuation")) return Outcome::kCut;
    if (!stub.NameContains("Upcall") && !stub.NameContains("upcall")) {
      return Outcome::kLost;
    }
    // Native code called Java through the FFM API. The thread follows the three
    // words of the anchor.
    const uintptr_t anchor = now_.sp + stub.UpcallAnchorOffset();
    return vm_.Read(anchor + 3 * kWord) == thread_ ? ResumeAt(anchor)
                                                   : Outcome::kLost;
  }

  Outcome AddCompiled(const CodeBlob& code, bool in_leaf_call) {
    uint32_t next = code.ScopeOfCall(now_.pc, now_.sp, !in_leaf_call);
    if (next == 0) {
      // What is inlined at a leaf call is not recorded.
      return in_leaf_call ? Add(JavaMethod(vm_, code.Method()), kNoIndex)
                          : Outcome::kLost;
    }
    Outcome outcome = Outcome::kGoOn;
    while (next != 0 && outcome == Outcome::kGoOn) {
      const Scope scope = code.ReadScope(next);
      next = scope.caller;
      // The outermost must be the one that was compiled.
      if (next == 0 && scope.method != code.Method()) return Outcome::kLost;
      outcome = Add(JavaMethod(vm_, scope.method), scope.bytecode_index);
    }
    return outcome;
  }

  // Leaves room for a marker.
  Outcome Add(const JavaMethod& method, int32_t bytecode_index) {
    if (depth_ + 1 == frames_.size()) return Outcome::kCut;
    const std::optional<FrameId> frame = method.FrameAt(bytecode_index);
    if (!frame) return Outcome::kLost;
    frames_[depth_++] = *frame;
    return Outcome::kGoOn;
  }

  void ReturnThrough(uintptr_t record_at, uintptr_t sp) {
    const auto record = vm_.Read<cpu::FrameRecord>(record_at);
    now_ = {cpu::PlainAddress(record.pc), sp, record.fp};
  }

  Outcome ResumeAt(uintptr_t anchor) {
    const uintptr_t sp = vm_.Read(anchor + at_.anchor_sp);
    if (sp == 0) return Outcome::kDone;
    const uintptr_t pc = vm_.Read(anchor + at_.anchor_pc);
    now_ = {cpu::PlainAddress(pc != 0 ? pc : vm_.Read(sp - kWord)), sp,
            vm_.Read(anchor + at_.anchor_fp)};
    return Outcome::kGoOn;
  }

  const VmReader vm_;
  const VmLayout::Frames& at_;
  const uintptr_t thread_;
  const std::span<FrameId> frames_;
  size_t depth_ = 0;
  cpu::CallerFrame now_ = {};
};

}  // namespace

size_t WalkJavaStack(const VmLayout& layout, uintptr_t thread,
                     const cpu::CallerFrame& top, std::span<FrameId> frames) {
  return JavaWalk(layout, thread, frames).Run(top);
}

}  // namespace heldmem

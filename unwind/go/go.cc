#include "unwind/go/go.h"

#include <atomic>
#include <optional>
#include <string_view>

#include "base/side_stack.h"
#include "base/signal_block.h"
#include "platform/cpu.h"
#include "platform/loader/elf_image.h"
#include "platform/loader/loaded_object.h"
#include "platform/loader/relink.h"
#include "platform/syscall.h"
#include "unwind/stack_walker.h"

namespace heldmem {
namespace {

void (*before_go_ends)() = nullptr;  // Set before there is a second thread.
std::atomic<bool> go_is_present = false;  // It orders nothing.

// It runs on a goroutine's stack, which has a few hundred bytes to spare.
HELDMEM_ALIGNS_STACK void LeaveGo(int status) {
  const SignalBlock block;
  CallOnSpareStack([] { before_go_ends(); });
  Syscall(SYS_exit_group, status);
}

void RedirectExit(const link_map& object) {
  const std::optional<ElfLayout> layout = ReadLoadedLayout(object);
  if (!layout) return;
  for (const ElfLayout::Segment& segment : layout->segments) {
    if ((segment.flags & (PF_R | PF_X)) != (PF_R | PF_X)) continue;
    auto* code = reinterpret_cast<char*>(object.l_addr + segment.range.start);
    const size_t at =
        std::string_view(code, segment.range.size()).find(cpu::kGoExit);
    if (at == std::string_view::npos) continue;
    return OverwriteCode(object, code + at, cpu::GoExitThrough(LeaveGo));
  }
}

CodeStyle NoticeGo(const link_map& object) {
  if (LoadedObject(object).FindSymbol("_cgo_topofstack") == nullptr) {
    return CodeStyle::kOrdinary;
  }
  go_is_present = true;
  if (before_go_ends != nullptr) RedirectExit(object);
  return CodeStyle::kChained;
}

// The runtime calls one C function from the thread's own stack. The program's
// calls come from a goroutine's stack.
FrameId GoHeapBeingMapped(CodeMap& code) {
  constexpr uintptr_t kLargestFrame = 256;
  FrameId callers[2];
  cpu::CallerFrame go = {};
  WalkStack(code, callers, &go);
  return go.pc != 0 && go.fp - go.sp < kLargestFrame &&
                 code.IsChained(code.StepAt(go.pc, false, false))
             ? kGoHeapFrame
             : kHiddenFrame;
}

}  // namespace

constinit const Runtime kGoRuntime = {
    .watch =
        [](const RuntimeOptions& options) {
          before_go_ends = options.before_end;
        },
    .notice_object = NoticeGo,
    .is_present = [] { return go_is_present.load(); },
    .heap_being_mapped = GoHeapBeingMapped};

}  // namespace heldmem

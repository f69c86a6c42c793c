#include "unwind/code_site.h"

#include <optional>
#include <string_view>

#include "platform/cpu.h"
#include "unwind/way_out.h"

namespace heldmem {
namespace {

FrameRule RuleOf(const CallFrame& frame) {
  if (frame.is_signal) return {.kind = FrameRule::kSignal};
  if (frame.shape[cpu::Register::kPc].where == cpu::SavedRegister::kUndefined) {
    return {.kind = FrameRule::kOutermost};
  }
  return cpu::RuleFor(frame.shape);
}

// Code that never returns is walked only if it is seen to keep a frame pointer.
// Otherwise that may be an outer frame's, and callers would go missing
// unmarked. Its prologue is the nearest, with no return in between.
bool KeepsFramePointer(const LoadedImage& image, uintptr_t pc) {
  constexpr size_t kFarthest = 64 << 10;
  std::string_view code = image.Before(pc);
  code.remove_prefix(code.size() - std::min(code.size(), kFarthest));
  const size_t found = code.rfind(cpu::kFramePointerPrologue);
  if (found == std::string_view::npos) return false;
  code.remove_prefix(found);
  if (FindCallFrame(image, pc - code.size())) return false;
  while (!code.empty()) {
    const cpu::Instruction next = cpu::Decode(code);
    if (next.length == 0 || next.flow == cpu::Instruction::kReturns) {
      return false;
    }
    code.remove_prefix(next.length);
  }
  return true;
}

FrameRule RuleFromCode(const LoadedImage& image, uintptr_t pc,
                       bool interrupted) {
  const WayOut way = FollowWayOut(image, pc, !interrupted);
  if (way.shape) return cpu::RuleFor(*way.shape);
  return way.keeps_frame_pointer || KeepsFramePointer(image, pc)
             ? cpu::kFramePointerRule
             : FrameRule();
}

}  // namespace

CodeSite DescribeCode(const LoadedImage& image, uintptr_t pc, bool interrupted,
                      const FrameRule* without_dwarf) {
  const uintptr_t address = interrupted ? pc : pc - 1;
  if (!image.layout.code.Contains(address - image.bias)) return {};
  // With or without DWARF.
  if (image.From(pc).starts_with(cpu::kSignalReturn)) {
    return {pc, {.kind = FrameRule::kSignal}};
  }
  const std::optional<CallFrame> found = FindCallFrame(image, address);
  // The signal trampoline's entry starts a byte before its symbol.
  if (found && found->is_signal) return {pc, RuleOf(*found)};
  if (!interrupted && !cpu::MayEndWithCall(image.Before(pc))) {
    // A coroutine's first frame returns to the very start of a function.
    const std::optional<CallFrame> next = FindCallFrame(image, pc);
    if (!next || next->function_start != pc) return {};
    return {pc, {.kind = FrameRule::kOutermost}};
  }
  if (found) return {address, RuleOf(*found)};
  return {address, without_dwarf != nullptr
                       ? cpu::RuleInGo(image.From(pc), *without_dwarf)
                       : RuleFromCode(image, pc, interrupted)};
}

}  // namespace heldmem

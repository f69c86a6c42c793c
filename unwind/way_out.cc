#include "unwind/way_out.h"

#include <algorithm>
#include <cstdlib>
#include <span>

namespace heldmem {
namespace {

using cpu::Instruction;

constexpr int64_t kLargestFunction = 32 << 10;

// One way through the code. Its positions on the stack count from `base`, as
// that register was at the start.
struct Way {
  // What follows a call that never returns may be another function's code. That
  // shows, since every call of one function is made with the stack aligned
  // alike, and below the caller's frame.
  bool Call() {
    if (call_sp && (sp - *call_sp) % kAlignment != 0) return false;
    call_sp = std::max(sp, call_sp.value_or(sp));
    shape[cpu::Register::kPc] = {cpu::SavedRegister::kLost};
    return true;
  }

  bool Apply(const Instruction& instruction) {
    if (instruction.takes_sp_from_fp) {
      if (shape[cpu::Register::kFp].where != cpu::SavedRegister::kUnchanged) {
        return false;
      }
      shape.cfa_base = cpu::Register::kFp;
      call_sp = std::nullopt;
      sp = 0;
      highest_sp = INT64_MIN;
    }
    for (const auto& [into, above_sp] : instruction.loads) {
      // What lies lower was saved on the way, as by the target of a tail call.
      if (above_sp && sp + *above_sp >= highest_sp) {
        restored[into] = {cpu::SavedRegister::kBelowCfa, -(sp + *above_sp)};
      }
      shape[into] = above_sp ? restored[into]
                             : cpu::SavedRegister{cpu::SavedRegister::kLost};
    }
    sp += instruction.sp_change;
    highest_sp = std::max(sp, highest_sp);
    return instruction.flow != Instruction::kCalls || Call();
  }

  bool HasLeftByFramePointer() const {
    return shape.cfa_base == cpu::Register::kFp &&
           shape[cpu::Register::kFp] ==
               cpu::SavedRegister{cpu::SavedRegister::kBelowCfa, 0};
  }

  // At a return.
  std::optional<cpu::FrameShape> Finish() {
    if (sp < 0 ||
        shape[cpu::Register::kPc].where == cpu::SavedRegister::kLost ||
        (call_sp && (sp <= *call_sp || (sp - *call_sp) % kAlignment != 0))) {
      return std::nullopt;
    }
    shape.cfa_offset = sp;
    for (cpu::SavedRegister& saved : shape.saved) {
      if (saved.where == cpu::SavedRegister::kBelowCfa) saved.below_cfa += sp;
    }
    return shape;
  }

  static constexpr int64_t kAlignment = 16;

  uintptr_t pc = 0;
  int64_t sp = 0, highest_sp = 0;
  std::optional<int64_t> call_sp = {};  // The highest.
  bool has_released = false;            // The last change of `sp` raised it.
  cpu::FrameShape shape = {.cfa_base = cpu::Register::kSp};
  cpu::FrameShape restored = {};  // Where the first frame had each register.
};

class WayFinder {
 public:
  explicit WayFinder(const LoadedImage& image) : image_(image) {}

  WayOut Search(const Way& first) {
    pending_[pending_count_++] = first;
    while (pending_count_ > 0 && !found_.shape) {
      found_.shape = Follow(pending_[--pending_count_]);
    }
    return found_;
  }

 private:
  std::optional<cpu::FrameShape> Follow(Way way) {
    for (; steps_left_ > 0; --steps_left_) {
      if (!image_.layout.code.Contains(way.pc - image_.bias)) break;
      const Instruction next = cpu::Decode(image_.From(way.pc));
      const bool had_released = way.has_released;
      if (next.flow == Instruction::kUnknown || !way.Apply(next)) break;
      found_.keeps_frame_pointer |= way.HasLeftByFramePointer();
      if (next.flow == Instruction::kJumpsAway && !had_released) break;
      if (next.flow == Instruction::kReturns ||
          next.flow == Instruction::kJumpsAway) {
        return way.Finish();
      }
      // The rarely run parts of all functions lie far off, end to end.
      const bool may_leap = std::abs(next.target) < kLargestFunction ||
                            had_released || !way.call_sp;
      if (next.sp_change != 0 || next.flow != Instruction::kGoesOn) {
        way.has_released = next.sp_change > 0;
      }
      const uintptr_t target = way.pc + next.target;
      if (next.flow == Instruction::kJumps && !(may_leap && IsNew(target))) {
        break;
      }
      if (next.flow == Instruction::kBranches &&
          pending_count_ < std::size(pending_) && may_leap && IsNew(target)) {
        (pending_[pending_count_++] = way).pc = target;
      }
      way.pc = next.flow == Instruction::kJumps ? target : way.pc + next.length;
    }
    return std::nullopt;
  }

  bool IsNew(uintptr_t target) {
    const auto offset = static_cast<uint32_t>(target - image_.bias);
    if (seen_count_ == std::size(seen_) ||
        std::ranges::count(std::span(seen_, seen_count_), offset) > 0) {
      return false;
    }
    seen_[seen_count_++] = offset;
    return true;
  }

  const LoadedImage& image_;
  WayOut found_;
  Way pending_[32];
  uint32_t seen_[256] = {};
  size_t pending_count_ = 0, seen_count_ = 0;
  int steps_left_ = 4000;
};

}  // namespace

WayOut FollowWayOut(const LoadedImage& image, uintptr_t pc, bool after_call) {
  Way first = {.pc = pc};
  if (after_call) first.Call();
  return WayFinder(image).Search(first);
}

}  // namespace heldmem

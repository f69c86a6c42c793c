#include "unwind/stack_walker.h"

#include <algorithm>

#include "platform/cpu.h"
#include "platform/libc.h"
#include "unwind/stack_reader.h"

namespace heldmem {
namespace {

// Bounds the frames that are walked but not recorded.
constexpr size_t kMaxSkippedFrames = 4096;

using cpu::Registers;

// Only our own frames, which are hidden, and those of chained code are trusted
// to have switched stacks.
[[gnu::always_inline]] inline bool StepOut(const CodeMap& code, Step step,
                                           StackReader& stack, Registers& now) {
  return cpu::StepOut(
      step, step.frame() == kHiddenFrame || code.IsChained(step), stack, now);
}

bool MayBeCode(uintptr_t pc) { return pc >= PageSize() && pc >> 56 == 0; }

// Steps out of plain frames, and leaves any other to the general loop. Writes
// what `describe` makes of each frame to `notes`, and returns how many.
template <typename Note, typename Describe>
[[gnu::noinline]] size_t CrossPlainFrames(const StepCache::View steps,
                                          const StackReader stack,
                                          Registers& now, std::span<Note> notes,
                                          Describe describe) {
  if (steps.empty() || !MayBeCode(now.pc)) return 0;
  // No return address can be mistaken for the key of an interrupted frame.
  Registers at = now;
  at.pc = CodeMap::Key(now.pc, now.interrupted);
  auto next = notes.begin();
  while (next != notes.end()) {
    const Step step = steps.FindOr(at.pc, [] { return Step(); });
    const Registers inner = at;
    if (!cpu::StepOutOfPlainFrame(step, stack, at)) break;
    if (step.frame() != kHiddenFrame) *next++ = describe(step, inner);
  }
  if (at.sp != now.sp) now = at;
  return next - notes.begin();
}

// Generated code need not keep frame pointers, but a runtime keeps it close
// together. So the words that point near it are taken for return addresses.
constexpr size_t kLeastGuesses = 3, kMostGuesses = 6;
size_t GuessReturnAddresses(const Registers& generated,
                            const StackReader& stack,
                            std::span<uintptr_t> slots) {
  constexpr uintptr_t kNear = uintptr_t{256} << 20;
  constexpr uintptr_t kFarthestSlot = 1024;
  size_t count = 0;
  uintptr_t word;
  for (uintptr_t slot = cpu::ReturnAddressSlot(generated);
       count < std::min(slots.size(), kMostGuesses) &&
       slot < generated.sp + kFarthestSlot && stack.ReadOwn(slot, &word);
       slot += sizeof word) {
    const bool in_stack = word - generated.sp + kNear / 32 < kNear / 16;
    if (word - generated.pc + kNear < 2 * kNear && !in_stack) {
      slots[count++] = slot;
    }
  }
  return count;
}

}  // namespace

[[gnu::noinline]] size_t FindReturnAddresses(CodeMap& code,
                                             std::span<uintptr_t> slots) {
  uintptr_t saved[2];
  Registers now = cpu::CaptureRegisters(saved);
  StackReader stack(now.sp);
  size_t count = 0;
  for (size_t steps = kMaxSkippedFrames; steps > 0; --steps) {
    count += CrossPlainFrames(
        code.known_steps(), stack, now,
        slots.first(slots.size() - kMostGuesses).subspan(count),
        [](Step, const Registers& at) { return cpu::ReturnAddressSlot(at); });
    if (!MayBeCode(now.pc)) break;
    const Step step = code.StepAt(now.pc, now.interrupted, /*guessed=*/false);
    if (step.kind() == FrameRule::kGenerated) {
      const size_t more =
          GuessReturnAddresses(now, stack, slots.subspan(count));
      return more < kLeastGuesses ? 0 : count + more;
    }
    if (count + kMostGuesses == slots.size()) break;
    if (step.frame() != kHiddenFrame) {
      slots[count++] = cpu::ReturnAddressSlot(now);
    }
    // Beyond these, the next return address is not at a fixed distance.
    if (step.kind() == FrameRule::kSignal ||
        step.kind() == FrameRule::kOutermost ||
        !StepOut(code, step, stack, now)) {
      break;
    }
  }
  return count;
}

[[gnu::noinline]] size_t WalkStack(CodeMap& code, std::span<FrameId> frames,
                                   cpu::CallerFrame* stop,
                                   InterpretedFrames* interpreted) {
  uintptr_t saved[2];
  const Registers first = cpu::CaptureRegisters(saved);
  Registers now = first;
  StackReader stack(now.sp);
  size_t depth = 0;
  bool guessed = false;
  bool singly = interpreted != nullptr;  // Then no register is lost.
  const auto end_with = [&](FrameId marker) {
    frames[depth] = marker;
    return depth + 1;
  };
  for (size_t steps = frames.size() + kMaxSkippedFrames; steps > 0; --steps) {
    if (!guessed && !singly) {
      depth += CrossPlainFrames(
          code.known_steps(), stack, now,
          frames.first(frames.size() - 1).subspan(depth),
          [](Step step, const Registers&) { return step.frame(); });
    }
    if (!MayBeCode(now.pc)) return end_with(kBrokenFrame);
    const Step step = code.StepAt(now.pc, now.interrupted, guessed);
    guessed = step.kind() == FrameRule::kGenerated;
    if (step.needs_spare() && !singly) {
      // So rare that starting again costs less than always following it.
      singly = true;
      now = first;
      depth = 0;
      continue;
    }
    if (guessed && stop != nullptr) {
      *stop = {now.pc, now.sp, 0};
      stack.Read(now.fp_at, &stop->fp);
      return depth;
    }
    if (step.frame() != kHiddenFrame) {
      if (depth + 1 == frames.size()) break;
      frames[depth++] = step.frame();
    }
    const uintptr_t pc = now.pc, sp = now.sp;
    if (step.kind() == FrameRule::kOutermost ||
        ThisLibc().starts_stack(pc, sp)) {
      return depth;
    }
    if (!StepOut(code, step, stack, now)) return end_with(kBrokenFrame);
    if (uintptr_t fp;
        code.IsChained(step) && stack.Read(now.fp_at, &fp) && fp == 0) {
      return depth;
    }
    if (interpreted != nullptr && step.frame() != kHiddenFrame &&
        interpreted->AreRunBy(pc, {sp, now.sp})) {
      --depth;
      depth +=
          interpreted->TakeRun(frames.first(frames.size() - 1).subspan(depth));
    }
  }
  return end_with(kTruncatedFrame);
}

}  // namespace heldmem

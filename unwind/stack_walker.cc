#include "unwind/stack_walker.h"

#include <algorithm>

#include <ucontext.h>

#include "base/syscall.h"
#include "unwind/stack_reader.h"

namespace heldmem {
namespace {

// Bounds the frames that are walked but not recorded.
constexpr size_t kMaxSkippedFrames = 4096;

// The registers that rules refer to, for one frame. Callee-saved ones are
// tracked by where their value is, since few frames need it. 0 means lost.
struct Registers {
  uintptr_t pc;
  uintptr_t sp;
  uintptr_t rbp_at;
  uintptr_t rbx_at;
  bool interrupted;
};

uintptr_t SavedAt(uintptr_t cfa, uint32_t slot, uintptr_t unchanged) {
  const uintptr_t saved = slot == FrameRule::kLost ? 0 : cfa - 8 * slot;
  return slot == FrameRule::kUnchanged ? unchanged : saved;
}

bool StepOverSignal(StackReader& stack, Registers& now) {
  const uintptr_t saved = now.sp + offsetof(ucontext_t, uc_mcontext.gregs);
  now.rbp_at = saved + 8 * REG_RBP;
  now.rbx_at = saved + 8 * REG_RBX;
  now.interrupted = true;
  return stack.Read(saved + 8 * REG_RIP, &now.pc) &&
         stack.Read(saved + 8 * REG_RSP, &now.sp);
}

// Changes `now` to the caller's registers.
[[gnu::always_inline]] inline bool StepOut(Step step, StackReader& stack,
                                           Registers& now) {
  uintptr_t cfa = now.sp + step.offset();
  if (step.kind() != FrameRule::kFromRsp) {
    if (step.kind() == FrameRule::kUnknown) return false;
    if (step.kind() == FrameRule::kSignal) return StepOverSignal(stack, now);
    uintptr_t base;
    if (!stack.Read(
            step.kind() == FrameRule::kFromRbx ? now.rbx_at : now.rbp_at,
            &base)) {
      return false;
    }
    cfa = base + step.offset();
    if (step.kind() == FrameRule::kRealigned &&
        !stack.Read(base - step.offset(), &cfa)) {
      return false;
    }
    // Stacks grow down, which also ends a cycle of garbage.
    if (cfa <= now.sp) return false;
    if (step.kind() == FrameRule::kRealigned) {
      now = {0, cfa, base, 0, false};
      return stack.Read(cfa - 8, &now.pc);
    }
  }
  now = {0, cfa, SavedAt(cfa, step.rbp_slot(), now.rbp_at),
         SavedAt(cfa, step.rbx_slot(), now.rbx_at), false};
  return stack.Read(cfa - 8, &now.pc);
}

// The registers of the function that this is inlined in. They refer to `saved`.
[[gnu::always_inline]] inline Registers CaptureRegisters(
    uintptr_t (&saved)[2]) {
  Registers now = {};
  asm volatile(
      "mov %%rbp, 0(%2)\n"
      "mov %%rbx, 8(%2)\n"
      "mov %%rsp, %1\n"
      "lea 0(%%rip), %0"
      : "=&a"(now.pc), "=&d"(now.sp)
      : "c"(saved)
      : "memory");
  now.rbp_at = reinterpret_cast<uintptr_t>(&saved[0]);
  now.rbx_at = reinterpret_cast<uintptr_t>(&saved[1]);
  now.interrupted = true;
  return now;
}

bool MayBeCode(uintptr_t pc) { return pc >= kPageSize && pc >> 56 == 0; }

// Steps out of plain frames, as nearly all are, and leaves any other to the
// general loop. Where there is a frame pointer, the next frame need not wait
// for this one's step. It loses rbx. Writes what `describe` makes of each frame
// to `notes`, and returns how many.
template <typename Note, typename Describe>
[[gnu::noinline]] size_t CrossPlainFrames(const StepCache::View steps,
                                          const StackReader stack,
                                          Registers& now, std::span<Note> notes,
                                          Describe describe) {
  if (steps.empty() || !MayBeCode(now.pc)) return 0;
  uint64_t key = CodeMap::Key(now.pc, now.interrupted);
  uintptr_t sp = now.sp, rbp_at = now.rbp_at;
  auto next = notes.begin();
  while (next != notes.end()) {
    const Step step = steps.FindOr(key, [] { return Step(); });
    uintptr_t cfa, callers_rbp_at, caller;
    if (step.kind() == FrameRule::kFromRsp) {
      cfa = sp + step.offset();
      callers_rbp_at = SavedAt(cfa, step.rbp_slot(), rbp_at);
    } else if (step.has_frame_pointer() &&
               stack.ReadOwn(rbp_at, &callers_rbp_at)) {
      cfa = callers_rbp_at + 16;
    } else {
      break;
    }
    // No other address can be mistaken for a key.
    if (cfa <= sp || !stack.ReadOwn(cfa - 8, &caller) ||
        static_cast<intptr_t>(caller) <= 0) [[unlikely]] {
      break;
    }
    if (step.frame() != kHiddenFrame) *next++ = describe(step, sp);
    key = caller;
    sp = cfa;
    rbp_at = callers_rbp_at;
  }
  if (sp != now.sp) now = {key, sp, rbp_at, 0, false};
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
  for (uintptr_t slot = generated.sp - 8;
       count < std::min(slots.size(), kMostGuesses) &&
       slot < generated.sp + kFarthestSlot && stack.ReadOwn(slot, &word);
       slot += 8) {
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
  Registers now = CaptureRegisters(saved);
  StackReader stack(now.sp);
  size_t count = 0;
  for (size_t steps = kMaxSkippedFrames; steps > 0; --steps) {
    count += CrossPlainFrames(
        code.known_steps(), stack, now,
        slots.first(slots.size() - kMostGuesses).subspan(count),
        [](Step, uintptr_t sp) { return sp - 8; });
    if (!MayBeCode(now.pc)) break;
    const Step step = code.StepAt(now.pc, now.interrupted, /*guessed=*/false);
    if (step.kind() == FrameRule::kGenerated) {
      const size_t more =
          GuessReturnAddresses(now, stack, slots.subspan(count));
      return more < kLeastGuesses ? 0 : count + more;
    }
    if (count + kMostGuesses == slots.size()) break;
    if (step.frame() != kHiddenFrame) slots[count++] = now.sp - 8;
    // Beyond these, the next return address is not at a fixed distance.
    if (step.kind() == FrameRule::kSignal ||
        step.kind() == FrameRule::kOutermost || !StepOut(step, stack, now)) {
      break;
    }
  }
  return count;
}

[[gnu::noinline]] size_t WalkStack(CodeMap& code, std::span<FrameId> frames,
                                   GeneratedFrame* stop) {
  uintptr_t saved[2];
  const Registers first = CaptureRegisters(saved);
  Registers now = first;
  StackReader stack(now.sp);
  size_t depth = 0;
  bool guessed = false;
  bool needs_rbx = false;
  const auto end_with = [&](FrameId marker) {
    frames[depth] = marker;
    return depth + 1;
  };
  for (size_t steps = frames.size() + kMaxSkippedFrames; steps > 0; --steps) {
    if (!guessed && !needs_rbx) {
      depth +=
          CrossPlainFrames(code.known_steps(), stack, now,
                           frames.first(frames.size() - 1).subspan(depth),
                           [](Step step, uintptr_t) { return step.frame(); });
    }
    if (!MayBeCode(now.pc)) return end_with(kBrokenFrame);
    const Step step = code.StepAt(now.pc, now.interrupted, guessed);
    guessed = step.kind() == FrameRule::kGenerated;
    if (step.kind() == FrameRule::kFromRbx && !needs_rbx) {
      // So rare that starting again costs less than following rbx always.
      needs_rbx = true;
      now = first;
      depth = 0;
      continue;
    }
    if (guessed && stop != nullptr) {
      *stop = {now.pc, now.sp, 0};
      stack.Read(now.rbp_at, &stop->fp);
      return depth;
    }
    if (step.frame() != kHiddenFrame) {
      if (depth + 1 == frames.size()) break;
      frames[depth++] = step.frame();
    }
    if (step.kind() == FrameRule::kOutermost) return depth;
    if (!StepOut(step, stack, now)) {
      return IsTopOfMainStack(now.sp) ? depth : end_with(kBrokenFrame);
    }
  }
  return end_with(kTruncatedFrame);
}

}  // namespace heldmem

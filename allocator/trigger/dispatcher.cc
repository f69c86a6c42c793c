#include "allocator/trigger/dispatcher.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "allocator/backend/allocator_code.h"
#include "allocator/profile/tracking.h"
#include "allocator/trigger/errand.h"
#include "allocator/trigger/jobs.h"
#include "base/clock.h"
#include "base/float_guard.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "base/syscall.h"

namespace heldmem {
namespace {

constexpr uint64_t kBriefMillis = 5;
constexpr uint64_t kAWhileMillis = 1500;
constexpr uint64_t kLongestWaitMillis = 10'000;

// The bits of State::work. The first are 1 << Reason.
constexpr uint32_t kCommandsWaiting = 1 << 6;
constexpr uint32_t kWorkBits = (1 << 7) - 1;
constexpr uint32_t kWriterRuns = 1 << 7;
constexpr uint32_t kErrandToggle = 1 << 8;  // Flipped to wake the waiters.
constexpr uint32_t kOneRound = 1 << 9;

constexpr uint32_t BitOf(Reason reason) {
  return 1U << static_cast<int>(reason);
}

struct State {
  // What is to be done, whether a writer will see it, and how many rounds have
  // begun. Whoever sets kWriterRuns owns the writer's stack, and `series`.
  std::atomic<uint32_t> work;
  // The bare thread's id while it is on that stack; the kernel zeroes it.
  std::atomic<uint32_t> thread;
  // The id that it last had, which outlasts `thread` in the kernel's lists.
  std::atomic<int> last_thread;
  // Requests from the command, or 0. A slot is filled before its bit is set.
  std::atomic<uint64_t> commands[32];
  // Handlers that waited have used up their share of the time until then.
  std::atomic<uint64_t> waits_paid_until;
  ErrandDesk errands;
  // Has a value only while the writer is a thread of the program's.
  std::optional<bool> writer_may_call_allocator;
  // Until then, automatic snapshots go without the allocator's statistics.
  uint64_t statistics_rest_until;
  SnapshotSeries series;
};

State& ThisState() { return ProcessLocal<State>(); }

alignas(kPageSize) char writer_stack[size_t{192} << 10];

template <bool kMayInterrupt>
bool RunErrand(void (*errand)(void*), void* argument) {
  State& state = ThisState();
  if (!state.writer_may_call_allocator) {
    return state.errands.Post(errand, argument, kMayInterrupt, [] {
      ThisState().work ^= kErrandToggle;
      FutexWake(&ThisState().work);
    });
  }
  if (*state.writer_may_call_allocator) RunErrandHere(errand, argument);
  return *state.writer_may_call_allocator;
}

// Nobody asked, so it interrupts no thread, and holds one up for 1% of the time
// at most.
bool RunRationedErrand(void (*errand)(void*), void* argument) {
  State& state = ThisState();
  if (MonotonicNanos() < state.statistics_rest_until) return false;
  struct Timed {
    void (*errand)(void*);
    void* argument;
  } timed = {errand, argument};
  return RunErrand<false>(
      [](void* pointer) {
        const Timed& inner = *static_cast<Timed*>(pointer);
        const uint64_t start = MonotonicNanos();
        inner.errand(inner.argument);
        const uint64_t stall = MonotonicNanos() - start;
        if (stall > kNanosPerMilli) {
          ThisState().statistics_rest_until = start + 100 * stall;
        }
      },
      &timed);
}

void DoRound(State& state, uint32_t work) {
  constexpr struct {
    Reason reason;
    std::string_view name;
    ErrandRunner run_errand;
  } kReasons[] = {{Reason::kLimit, "limit", RunRationedErrand},
                  {Reason::kLimitUnattended, "limit", nullptr},
                  {Reason::kSignal, "signal", RunErrand<true>},
                  {Reason::kPeriodic, "periodic", RunRationedErrand},
                  {Reason::kExit, "exit", RunErrand<true>}};
  for (const auto& [reason, name, run_errand] : kReasons) {
    if ((work & BitOf(reason)) != 0) {
      WriteSnapshot(state.series, name, run_errand);
    }
  }
  if ((work & kCommandsWaiting) == 0) return;
  for (std::atomic<uint64_t>& command : state.commands) {
    if (const uint64_t value = command.load()) {
      AnswerCommand(state.series, value, RunErrand<true>);
      command.store(0);
    }
  }
}

// Does rounds until none is wanted, then gives up the writer's role.
void RunWriter() {
  State& state = ThisState();
  const FloatGuard guard;
  uint32_t work = state.work.load();
  while (true) {
    const bool wanted = (work & kWorkBits) != 0;
    const uint32_t next =
        wanted ? (work & ~kWorkBits) + kOneRound : work & ~kWriterRuns;
    if (!state.work.compare_exchange_strong(work, next)) continue;
    FutexWake(&state.work);
    if (!wanted) return;
    DoRound(state, work);
    work = state.work.load();
  }
}

void AwaitThreadEnd(State& state) {
  while (const uint32_t id = state.thread.load()) {
    FutexWait(&state.thread, id, 100);
  }
}

void WriteOnThisThread(State& state, std::optional<bool> may_call_allocator) {
  // Holding `thread` keeps the next writer off the stack until we have left it.
  state.thread = ThreadId();
  state.writer_may_call_allocator = may_call_allocator;
  CallOnStack(writer_stack, [] { RunWriter(); });
  state.writer_may_call_allocator.reset();
  state.thread = 0;
  FutexWake(&state.thread);
}

// Needs signals blocked, which the thread inherits.
void StartWriter(State& state) {
  AwaitThreadEnd(state);
  const auto run = [] {
    ThisState().last_thread = ThreadId();
    DetachDescriptors(/*keep_stderr=*/true);
    RunWriter();
  };
  if (StartBareThread(writer_stack, run, &state.thread)) return;

  // There is a limit on threads.
  WriteOnThisThread(state, !MayBeInsideAllocator());
}

// Waits until the round that takes up what `work` asked for has ended.
void AwaitRound(State& state, uint32_t work, uint64_t millis) {
  // The writer would be waiting for this very thread.
  if (heap_profile.InterruptedOnThisThread()) return;
  const uint32_t rounds = (work & kWorkBits) != 0 ? 2 : 1;
  const uint64_t deadline = MonotonicNanos() / kNanosPerMilli + millis;
  uint32_t now;
  while (((now = state.work.load()) & kWriterRuns) != 0) {
    // A thread that cannot help must go on, and come out of the allocator.
    if (!state.errands.Offer()) return;
    const uint64_t time = MonotonicNanos() / kNanosPerMilli;
    const uint32_t begun = (now - (work & -kOneRound)) / kOneRound;
    if (begun >= rounds || time >= deadline) return;
    FutexWait(&state.work, now, deadline - time);
  }
  // A single-threaded program may count its threads next.
  AwaitThreadEnd(state);
  AwaitRemoval(state.last_thread.exchange(0));
}

// Handlers may wait for a quarter of the time, and for half a second on end.
void AwaitRoundUnlessStormed(State& state, uint32_t work, uint64_t millis) {
  constexpr uint64_t kCredit = 2 * kNanosPerSecond;
  const uint64_t start = MonotonicNanos() + kCredit;
  const uint64_t paid_until = state.waits_paid_until.load();
  if (paid_until > start) return;
  AwaitRound(state, work, millis);
  state.waits_paid_until = std::max(paid_until, start - kCredit) +
                           4 * (MonotonicNanos() + kCredit - start);
}

void Submit(uint32_t bit, Wait wait) {
  State& state = ThisState();
  uint32_t work;
  {
    // A handler that came between these two would wait for a writer in vain.
    const SignalBlock block;
    work = state.work.fetch_or(bit | kWriterRuns);
    if ((work & kWriterRuns) == 0) StartWriter(state);
  }
  work |= bit;
  if (wait == Wait::kUntilWritten || wait == Wait::kAWhile) {
    AwaitRound(state, work,
               wait == Wait::kAWhile ? kAWhileMillis : kLongestWaitMillis);
  } else if (wait != Wait::kNo) {
    AwaitRoundUnlessStormed(
        state, work,
        wait == Wait::kBriefly ? kBriefMillis : kLongestWaitMillis);
  }
}

}  // namespace

void NoteProcessStart() { ThisState().series.NoteStart(); }

void RequestSnapshot(Reason reason, Wait wait) {
  if (!BorrowsParentMemory()) Submit(BitOf(reason), wait);
}

void WriteLimitSnapshotOnBareThread() {
  State& state = ThisState();
  const uint32_t work =
      state.work.fetch_or(BitOf(Reason::kLimitUnattended) | kWriterRuns);
  if ((work & kWriterRuns) != 0) return;
  AwaitThreadEnd(state);
  WriteOnThisThread(state, std::nullopt);
}

void RequestForCommand(uint64_t value) {
  if (value == kErrandCall) {
    if (!BorrowsParentMemory()) ThisState().errands.Offer();
    return;
  }
  auto& slots = ThisState().commands;
  if (BorrowsParentMemory() ||
      std::ranges::any_of(slots,
                          [&](uint64_t waiting) { return waiting == value; })) {
    return;
  }
  for (std::atomic<uint64_t>& slot : slots) {
    uint64_t empty = 0;
    if (slot.compare_exchange_strong(empty, value)) {
      return Submit(kCommandsWaiting, Wait::kBriefly);
    }
  }
}

void FinishSnapshots() {
  State& state = ThisState();
  const uint32_t work = state.work.load();
  if (work != 0 && !BorrowsParentMemory()) {
    AwaitRound(state, work, kLongestWaitMillis);
  }
}

}  // namespace heldmem

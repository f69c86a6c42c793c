#include "allocator/trigger/dispatcher.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "allocator/backend/allocator_code.h"
#include "allocator/profile/tracking.h"
#include "allocator/scan/scan.h"
#include "allocator/snapshot/disk_budget.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "allocator/trigger/allocator_call.h"
#include "allocator/trigger/requests.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/signal_block.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

using schema::Reason;

// No thread may be held up for 50.
constexpr uint64_t kShortWaitMillis = 30;
constexpr uint64_t kLongestWaitMillis = 10'000;
constexpr uint64_t kLongestScanMillis = 3'600'000;

// The bit of State::work after one for each Reason.
constexpr uint32_t kCommandsWaiting = 1 << 16;

constexpr uint32_t BitOf(Reason reason) {
  return 1U << static_cast<int>(reason);
}

struct State {
  std::atomic<uint32_t> work;
  // Raised after `work`. The writer reads it before it takes `work`, and then
  // stores it in `served`, so every request up to that has been dealt with.
  // `filed` follows it, or goes ahead while a stand-in is being replaced.
  std::atomic<uint32_t> requests, served, filed;
  // Of `requests`. A promised one outlasts an exit, since nobody would hear of
  // its loss or could ask again.
  std::atomic<uint32_t> last_at_limit, last_awaited, last_promised;
  // Waiting threads sleep on this. It is raised whenever they should look.
  std::atomic<uint32_t> news;
  // Requests from the command, or 0. A slot is filled before its bit is set.
  std::atomic<uint64_t> commands[32];
  // Handlers that waited have used up their share of the time until then.
  std::atomic<uint64_t> waits_paid_until;
  // Threads that wait for an automatic snapshot, and will offer to call the
  // allocator. It only saves the writer a wait, and orders nothing.
  std::atomic<uint32_t> helpers;
  PendingAllocatorCall allocator_call;
  // The rest belongs to the writer. Until then, automatic snapshots go without
  // the allocator's statistics.
  uint64_t statistics_rest_until = 0;
  SnapshotSeries series;
};
constinit ProcessLocal<State> state;

std::atomic<bool> commands_refused = false;  // It orders nothing.

void Announce() {
  ++state->news;
  FutexWake(&state->news);
}

bool IsServed(uint32_t request) {
  return static_cast<int32_t>(state->served - request) >= 0;
}

bool HasStandIn(uint32_t request) {
  return static_cast<int32_t>(state->filed - request) >= 0 &&
         !IsServed(request);
}

bool HasFile(uint32_t request) {
  return HasStandIn(request) || IsServed(request);
}

bool CanCallAllocator() { return !OnBareThread() && !MayBeInsideAllocator(); }

template <bool kMayInterrupt>
bool CallAllocator(void (*function)(void*), void* argument) {
  if (OnBareThread()) {
    return state->allocator_call.Post(function, argument, kMayInterrupt,
                                      Announce);
  }
  return CanCallAllocator() && CallAllocatorHere(function, argument);
}

// Nobody asked, so it interrupts no thread, and holds one up for 1% of the time
// at most.
bool CallAllocatorRationed(void (*function)(void*), void* argument) {
  if (state->helpers == 0 || MonotonicNanos() < state->statistics_rest_until) {
    return false;
  }
  struct Timed {
    void (*function)(void*);
    void* argument;
  } timed = {function, argument};
  return CallAllocator<false>(
      [](void* pointer) {
        const Timed& inner = *static_cast<Timed*>(pointer);
        const uint64_t start = MonotonicNanos();
        inner.function(inner.argument);
        const uint64_t stall = MonotonicNanos() - start;
        if (stall > kNanosPerMilli) {
          state->statistics_rest_until = start + 100 * stall;
        }
      },
      &timed);
}

// Returns the work that is left because it stood aside.
uint32_t Serve(uint32_t work) {
  for (const Reason reason :
       {Reason::kLimit, Reason::kSignal, Reason::kPeriodic, Reason::kExit}) {
    if ((work & BitOf(reason)) == 0) continue;
    if (IsStandingAside() ||
        !WriteSnapshot(state->series, reason,
                       IsAutomatic(reason) ? CallAllocatorRationed
                                           : CallAllocator<true>)) {
      return work;
    }
    work &= ~BitOf(reason);
  }
  if ((work & kCommandsWaiting) == 0) return 0;
  for (std::atomic<uint64_t>& command : state->commands) {
    if (const uint64_t value = command.load()) {
      if (IsStandingAside()) return work;
      if (!commands_refused) {
        AnswerCommand(state->series, value, CallAllocator<true>);
      }
      command.store(0);
    }
  }
  return 0;
}

// Such a snapshot is of a moment that will not come back.
bool HasUrgentWork() {
  return (state->work & (BitOf(Reason::kSignal) | BitOf(Reason::kLimit))) != 0;
}

bool RunWriter() {
  const FloatGuard guard;
  const WriterShift shift;
  const uint32_t requests = state->requests;
  const uint32_t left = Serve(state->work.exchange(0));
  state->work |= left;
  if (left == 0 && state->series.stand_in) {
    state->filed = requests;
    CompleteSnapshot(state->series, CallAllocator<true>, HasUrgentWork);
  }
  if (left == 0) state->filed = state->served = requests;
  Announce();
  return left == 0;
}

constinit SideStack writer_stack(192 << 10);
constexpr Job kWriter = {.id = Job::kWriter,
                         .body = RunWriter,
                         .stack = writer_stack,
                         .descriptors = Job::kOwnAndStderr};

void AwaitRequest(uint32_t request, uint64_t millis,
                  const LimitedWait* limit = nullptr) {
  // The writer would be waiting for this very thread.
  if (heap_profile.InterruptedOnThisThread()) return;
  const uint64_t deadline = MonotonicMillis() + millis;
  for (uint64_t now; (now = MonotonicMillis()) < deadline;) {
    const uint32_t news = state->news;
    if (IsServed(request)) {
      // A single-threaded program may count its threads next.
      if (state->served == state->requests) {
        AwaitThreadGone(Job::kWriter, std::min<uint64_t>(deadline - now, 1000));
      }
      return;
    }
    if (limit != nullptr && (limit->IsOver() || (HasStandIn(request) &&
                                                 limit->HasLastedItsTime()))) {
      return;
    }
    // A thread that cannot help must go on, and come out of the allocator.
    if (JobsAwaitThisThread() ||
        !(OnBareThread() || state->allocator_call.Offer())) {
      return;
    }
    // No news comes of a StandAside that begins, or of a limit.
    FutexWait(&state->news, news,
              std::min<uint64_t>(deadline - now, limit == nullptr ? 10 : 1));
  }
}

// Handlers may wait for a quarter of the time, and for half a second on end.
void AwaitUnlessStormed(uint32_t request, uint64_t millis) {
  constexpr uint64_t kCredit = 2 * kNanosPerSecond;
  const uint64_t start = MonotonicNanos() + kCredit;
  const uint64_t paid_until = state->waits_paid_until.load();
  if (paid_until > start) return;
  AwaitRequest(request, millis);
  state->waits_paid_until = std::max(paid_until, start - kCredit) +
                            4 * (MonotonicNanos() + kCredit - start);
}

uint32_t Queue(uint32_t work) {
  state->work |= work;
  return ++state->requests;
}

void StartWriter() {
  if (StartJob(kWriter) != 0) RunJobHere(kWriter);
}

void ShortenWork() {
  InterruptScan();
  MarkAwaited(Job::kWriter);
}

void Submit(uint32_t work, Wait wait, const LimitedWait* limit = nullptr) {
  uint32_t request;
  {
    // A handler that came between these would wait for a writer in vain.
    const SignalBlock block;
    request = Queue(work);
    if ((work & (BitOf(Reason::kSignal) | BitOf(Reason::kExit))) != 0) {
      state->last_promised = request;
    }
    StartWriter();
  }
  switch (wait) {
    case Wait::kBriefly:
      return AwaitUnlessStormed(request, 5);
    case Wait::kBeforeHandler:
      state->last_awaited = request;
      return AwaitUnlessStormed(request, kShortWaitMillis);
    case Wait::kShortly:
      return AwaitRequest(request, kShortWaitMillis);
    case Wait::kUntilWrittenQuickly:
      state->last_awaited = request;
      ShortenWork();
      [[fallthrough]];
    case Wait::kUntilWritten:
      return AwaitRequest(request, kLongestWaitMillis, limit);
    case Wait::kUntilScanned:
      return AwaitRequest(request, kLongestScanMillis);
  }
}

bool HasPendingWork() {
  return state->requests != state->served && !BorrowsParentMemory();
}

void Finish(uint32_t promised, const LimitedWait* limit) {
  const uint32_t request = state->requests;
  const uint64_t deadline = MonotonicMillis() + kShortWaitMillis;
  StartWriter();  // One for the limit may only be queued.
  ShortenWork();
  AwaitLimitSnapshot(/*is_last_chance=*/true);
  if (!IsServed(promised)) AwaitRequest(promised, kLongestWaitMillis, limit);
  AwaitRequest(request, deadline - std::min(deadline, MonotonicMillis()));
  // It has had its grace.
  if (!IsServed(request)) HurryFor(kShortWaitMillis);
}

}  // namespace

void PrepareWriter() {
  state.WipeInChildren();
  // Mapped now, so that a process with no addresses left can still say so.
  writer_stack.Top();
}

void RequestSnapshot(Reason reason, Wait wait) {
  if (BorrowsParentMemory()) return;
  const bool helps = IsAutomatic(reason) && CanCallAllocator();
  state->helpers += helps;
  std::optional<LimitedWait> limit;
  if (wait == Wait::kUntilWrittenQuickly) limit.emplace();
  Submit(BitOf(reason), wait, limit ? &*limit : nullptr);
  state->helpers -= helps;
}

bool IsLimitSnapshotPending() { return !IsServed(state->last_at_limit); }

void QueueLimitSnapshot() {
  InterruptScan();
  state->last_at_limit = Queue(BitOf(Reason::kLimit));
}

void AwaitLimitSnapshot(bool is_last_chance) {
  constexpr uint64_t kHurriedMillis = 20;
  if (!IsLimitSnapshotPending()) return;
  const bool helps = CanCallAllocator();
  state->helpers += helps;
  // The limit watch writes for itself, since memory is short and time too.
  OnBareThread() ? RunJobHere(kWriter) : StartWriter();
  AwaitRequest(state->last_at_limit,
               kShortWaitMillis - (is_last_chance ? kHurriedMillis : 0));
  if (is_last_chance && IsLimitSnapshotPending()) {
    HurryFor(kHurriedMillis);
    AwaitRequest(state->last_at_limit, kHurriedMillis);
  }
  state->helpers -= helps;
}

void RequestForCommand(uint64_t value) {
  if (BorrowsParentMemory()) return;
  if (value == kCallForOffers) {
    state->allocator_call.Offer();
    return;
  }
  if (std::ranges::any_of(state->commands,
                          [&](uint64_t waiting) { return waiting == value; })) {
    return;
  }
  for (std::atomic<uint64_t>& slot : state->commands) {
    uint64_t empty = 0;
    if (slot.compare_exchange_strong(empty, value)) {
      return Submit(kCommandsWaiting, Wait::kBriefly);
    }
  }
}

void RefuseCommands() { commands_refused = true; }

void FinishSnapshots() {
  if (!HasPendingWork()) return;
  // One that has its stand-in is no longer promised.
  if (HasFile(state->last_promised)) return Finish(state->served, nullptr);
  const uint32_t promised = state->last_promised;
  const LimitedWait limit;
  Finish(promised, &limit);
  if (!HasFile(promised) && limit.IsOver()) {
    LogLine(
        "a signal's snapshot was not ready within HELDMEM_WAIT, and gives way "
        "to the program's exec or seccomp filter");
  }
}

void FinishSnapshotsAtExit() {
  if (HasPendingWork()) Finish(state->last_promised, nullptr);
}

void FinishAwaitedSnapshotAtExit() {
  if (!IsServed(state->last_awaited)) FinishSnapshotsAtExit();
}

}  // namespace heldmem

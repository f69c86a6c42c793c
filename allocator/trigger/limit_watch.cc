#include "allocator/trigger/limit_watch.h"

#include <algorithm>
#include <atomic>
#include <optional>

#include "allocator/backend/allocator_code.h"
#include "allocator/host.h"
#include "allocator/memory/pressure.h"
#include "allocator/profile/tracking.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/limit_ladder.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/lock.h"
#include "base/pages.h"
#include "base/side_stack.h"
#include "base/signal_block.h"

namespace heldmem {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;
constexpr uint64_t kFirstStep = 8 * kMiB;  // Small programs never look.
constexpr uint64_t kLongestRestMillis = 1000;
// About twice as fast as one thread can touch fresh pages.
constexpr uint64_t kFastestBytesPerMilli = 4 * kMiB;

// These three only say when to look next, and order nothing.
std::atomic<uint64_t> growth_outside_malloc = 0;
std::atomic<uint64_t> next_look_demand = UINT64_MAX;
std::atomic<uint64_t> next_look_millis = UINT64_MAX;

// Set at start-up, and cleared before `lock` is taken for the last time.
std::atomic<bool> watching = false;

// Held through a look and the snapshot that it brings, which is how the other
// threads of a burst are made to wait. Guards the rest of this group. A forked
// child goes on from its parent's rung, or each would write a snapshot.
constinit Lock lock(/*patience_millis=*/2000);
constinit PressureGauge gauge;
constinit LimitLadder ladder;
uint64_t start_millis = 0;
uint64_t last_used = 0;
uint16_t thread_epoch = 0;  // The fork epoch that `thread` belongs to.
int last_thread = 0;
alignas(kPageSize) char look_stack[size_t{48} << 10];
alignas(kPageSize) char thread_stack[size_t{64} << 10];

// The id of our thread while it is on its stack; the kernel zeroes it.
std::atomic<uint32_t> thread = 0;
// The number of LimitThreadPause objects. Our thread sleeps on it.
std::atomic<uint32_t> pauses = 0;

// What the program has asked for, whether it has touched it yet or not.
uint64_t Demand() {
  return heap_profile.footprint() +
         growth_outside_malloc.load(std::memory_order_relaxed);
}

struct Outlook {
  bool wants_snapshot = false;
  bool wants_thread = false;
  uint64_t rest_millis = kLongestRestMillis;  // For our thread.
};

// A health check that starts in a full container is not what fills it.
bool MayBeToBlame(const Pressure& pressure, uint64_t now_millis) {
  constexpr uint64_t kBriefMillis = 10'000;
  const uint64_t parts = now_millis - start_millis < kBriefMillis ? 10 : 100;
  return pressure.own >= pressure.limit / parts;
}

// Needs `lock`, and about 32 KiB of stack.
Outlook Look() {
  const uint64_t now = CoarseMillis();
  const uint64_t demand = Demand();
  uint64_t step = std::max(2 * kFirstStep, heap_profile.footprint() / 16);
  next_look_millis = now + kLongestRestMillis;
  const std::optional<Pressure> pressure =
      gauge.Read(ProcPath("").view(), ThisHost().settings.limit_bytes);
  Outlook outlook;
  if (pressure) {
    const uint64_t used = std::min(pressure->used, pressure->limit);
    const uint64_t headroom = pressure->limit - used;
    // Writing takes memory too, and must not be what brings the kill.
    outlook.wants_snapshot = MayBeToBlame(*pressure, now) &&
                             ladder.Climb(used, pressure->limit, now) &&
                             headroom >= 2 * kMiB + MappedBytes() / 2;
    const uint64_t room =
        MayBeToBlame(*pressure, now) ? ladder.Room(used) : pressure->limit / 10;
    step = std::clamp(room / 4, kMiB / 2, step);
    const bool rising = used > std::exchange(last_used, used) + kMiB;
    outlook.rest_millis = std::clamp<uint64_t>(
        room / kFastestBytesPerMilli, rising ? 2 : 25, kLongestRestMillis);
    const uint64_t untouched =
        std::min(pressure->untouched, demand - std::min(demand, pressure->own));
    outlook.wants_thread = pressure->threads > (thread != 0 ? 2U : 1U) ||
                           untouched > std::max(headroom, 4 * kFirstStep);
  }
  next_look_demand = demand + step;
  return outlook;
}

void RunThread() {
  DetachDescriptors(/*keep_stderr=*/false);
  for (Outlook outlook; pauses == 0;) {
    {
      const LockGuard guard(lock);
      if (!guard || !watching) return;
      outlook = Look();
      if (outlook.wants_snapshot) WriteLimitSnapshotOnBareThread();
    }
    if (!outlook.wants_thread) return;
    FutexWait(&pauses, 0, outlook.rest_millis);
  }
}

// Needs `lock`, and signals blocked, which the thread inherits.
void StartThreadUnlessRunning() {
  if (thread == 0 && pauses == 0 &&
      StartBareThread(thread_stack, RunThread, &thread)) {
    last_thread = static_cast<int>(thread.load());
  }
}

// Needs `lock`.
void ForgetParentsThread() {
  if (std::exchange(thread_epoch, ForkEpoch()) == ForkEpoch()) return;
  thread = 0;
  last_thread = 0;
}

bool IsLookDue() {
  return Demand() >= next_look_demand.load(std::memory_order_relaxed) ||
         CoarseMillis() >= next_look_millis.load(std::memory_order_relaxed);
}

[[gnu::noinline]] void LookFromProgram() {
  if (!watching || BorrowsParentMemory() || IsInsideFork() ||
      heap_profile.InterruptedOnThisThread()) {
    return;
  }
  const LockGuard guard(lock);
  if (!guard || !watching || !IsLookDue()) return;
  ForgetParentsThread();
  Outlook outlook;
  {
    const SignalBlock block;
    CallOnStack(look_stack, [&] { outlook = Look(); });
    if (outlook.wants_thread) StartThreadUnlessRunning();
  }
  if (outlook.wants_snapshot) {
    RequestSnapshot(
        MayBeInsideAllocator() ? Reason::kLimitUnattended : Reason::kLimit,
        Wait::kAWhile);
  }
}

void LookIfDue() {
  if (IsLookDue()) LookFromProgram();
}

}  // namespace

void StartLimitWatch() {
  if (!ThisHost().settings.watch_limit) return;
  start_millis = CoarseMillis();
  thread_epoch = ForkEpoch();
  next_look_millis = start_millis + kLongestRestMillis;
  next_look_demand = kFirstStep;
  watching = true;
  AfterEachSample(LookIfDue);
}

void NoteGrowthOutsideMalloc(uint64_t bytes) {
  // Capped so that the sum cannot wrap.
  growth_outside_malloc.fetch_add(std::min(bytes, kMiB << 20),
                                  std::memory_order_relaxed);
  LookIfDue();
}

void NoteNewThread() {
  // A guess at how much of its stack a thread uses.
  constexpr uint64_t kStackBytes = kMiB / 4;
  static constinit std::atomic<bool> seen_one = false;
  if (watching && !seen_one.exchange(true)) next_look_millis = 0;
  NoteGrowthOutsideMalloc(kStackBytes);
}

void StopLimitWatchForGood() {
  if (!watching || BorrowsParentMemory()) return;
  const LimitThreadPause pause;
  watching = false;
  next_look_demand = next_look_millis = UINT64_MAX;
  const LockGuard no_look_in_progress(lock);
}

LimitThreadPause::LimitThreadPause() {
  if (!watching || BorrowsParentMemory()) return;
  paused_ = true;
  ++pauses;
  FutexWake(&pauses);
  int id = 0;
  if (const LockGuard guard(lock); guard) {
    ForgetParentsThread();
    id = std::exchange(last_thread, 0);
  } else {
    return;  // The thread may be waiting for the lock too.
  }
  had_thread_ = id != 0;
  while (const uint32_t running = thread.load()) {
    FutexWait(&thread, running, 100);
  }
  AwaitRemoval(id);
}

LimitThreadPause::~LimitThreadPause() {
  if (!paused_) return;
  --pauses;
  if (!had_thread_ || !watching) return;
  next_look_millis = 0;
  LookFromProgram();
}

}  // namespace heldmem

#include "allocator/trigger/limit_watch.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "allocator/backend/allocator_code.h"
#include "allocator/host.h"
#include "allocator/memory/pressure.h"
#include "allocator/profile/tracking.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/limit_plan.h"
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

// These only say when to look next, and order nothing.
std::atomic<uint64_t> growth_outside_malloc = 0;
std::atomic<uint64_t> next_look_above = UINT64_MAX;
std::atomic<uint64_t> next_look_below = 0;
std::atomic<uint64_t> next_look_millis = UINT64_MAX;
std::atomic<bool> may_have_limit = true;

// The fork epoch in which the program last started a thread; it orders nothing.
std::atomic<uint16_t> threaded_epoch = 0;

// Set at start-up, and cleared before `lock` is taken for the last time.
std::atomic<bool> watching = false;

// Held through a look and the snapshot that it brings, which is how the other
// threads of a burst are made to wait. Guards the rest of this group. A forked
// child goes on from its parent's rung, or each would write a snapshot.
constinit Lock lock(/*patience_millis=*/2000);
constinit PressureGauge gauge;
constinit LimitPlanner planner;
uint64_t start_millis = 0;
int last_visitor = 0;  // The id of the last thread that was made for one look.
alignas(kPageSize) char look_stack[size_t{48} << 10];

// Our thread. It is started only under `lock`.
class Watcher {
 public:
  // Call first: nothing here holds in a forked child.
  Watcher& InThisProcess() {
    if (epoch_ != ForkEpoch()) {
      running_ = last_id_ = pauses_ = 0;
      epoch_ = ForkEpoch();
    }
    return *this;
  }

  bool running() const { return running_ != 0; }

  // Needs signals blocked, which the thread inherits.
  void Start(void (*body)()) {
    if (pauses_ != 0 || (running() && !dismissed())) return;
    AwaitEnd();
    dismissed_ = 0;
    // A pause that began meanwhile may have had its dismissal overwritten.
    if (pauses_ == 0 && StartBareThread(stack, body, &running_)) {
      last_id_ = running_.load();
    }
  }

  // For the thread itself. It leaves under `lock`, so that the next look knows
  // to start another.
  void Leave() { dismissed_ = 1; }
  bool dismissed() const { return dismissed_ != 0; }
  void Rest(uint64_t millis) { FutexWait(&dismissed_, 0, millis); }

  // Has the thread end, and no other start before Resume.
  void Pause() {
    ++pauses_;
    dismissed_ = 1;
    FutexWake(&dismissed_);
  }
  void Resume() {
    // A pause that a fork interrupted was not inherited.
    if (pauses_ != 0) --pauses_;
  }

  // Returns whether there has been a thread since the last call.
  bool AwaitEnd() {
    while (const uint32_t id = running_.load()) FutexWait(&running_, id, 100);
    const uint32_t id = last_id_.exchange(0);
    AwaitRemoval(static_cast<int>(id));
    return id != 0;
  }

 private:
  alignas(kPageSize) static inline char stack[size_t{64} << 10];

  std::atomic<uint16_t> epoch_ = 0;  // The process that the rest belongs to.
  // The thread's id while it is on `stack`; the kernel zeroes it.
  std::atomic<uint32_t> running_ = 0;
  std::atomic<uint32_t> last_id_ = 0;  // Outlasts it in the kernel's lists.
  std::atomic<uint32_t> pauses_ = 0;
  std::atomic<uint32_t> dismissed_ = 0;  // The thread sleeps on it.
};

constinit Watcher watcher;

uint64_t Demand() {
  return heap_profile.footprint() +
         growth_outside_malloc.load(std::memory_order_relaxed);
}

// Needs `lock`, and about 32 KiB of stack.
LimitPlan Look(bool is_visitor = false) {
  const uint64_t now = CoarseMillis();
  const uint64_t demand = Demand();
  std::optional<Pressure> pressure =
      gauge.Read(ProcPath("").view(), ThisHost().settings.limit_bytes);
  if (pressure && is_visitor) --pressure->threads;
  const LimitPlan plan =
      planner.Plan(pressure, {.age_millis = now - start_millis,
                              .demand = demand,
                              .held = heap_profile.footprint(),
                              .snapshot_bytes = 2 * kMiB + MappedBytes() / 2,
                              .has_thread = watcher.running()});
  may_have_limit = pressure.has_value();
  next_look_millis = now + plan.rest_millis;
  next_look_above = demand + plan.rise_bytes;
  next_look_below = demand - std::min(demand, plan.fall_bytes);
  return plan;
}

// A look opens files. The program's other threads could close them meanwhile,
// or count on getting their numbers, so then it needs descriptors of its own.
// Needs `lock`, and signals blocked.
LimitPlan LookAside() {
  static constinit LimitPlan plan;
  // The id of the thread that looks; the kernel zeroes it.
  static constinit std::atomic<uint32_t> visitor = 0;
  const auto visit = [] {
    last_visitor = static_cast<int>(visitor.load());
    DetachDescriptors(/*keep_stderr=*/false);
    plan = Look(/*is_visitor=*/true);
  };
  if (threaded_epoch == ForkEpoch() &&
      StartBareThread(look_stack, visit, &visitor)) {
    while (const uint32_t id = visitor.load()) FutexWait(&visitor, id, 100);
  } else {
    CallOnStack(look_stack, [] { plan = Look(); });
  }
  return plan;
}

void RunThread() {
  DetachDescriptors(/*keep_stderr=*/false);
  for (LimitPlan plan; !watcher.dismissed();) {
    {
      const LockGuard guard(lock);
      if (!guard || watcher.dismissed()) return;
      plan = Look();
      if (plan.wants_snapshot) WriteLimitSnapshotOnBareThread();
      if (!plan.wants_thread) return watcher.Leave();
    }
    watcher.Rest(plan.thread_rest_millis);
  }
}

bool IsLookDue() {
  const uint64_t demand = Demand();
  return demand >= next_look_above.load(std::memory_order_relaxed) ||
         demand < next_look_below.load(std::memory_order_relaxed) ||
         CoarseMillis() >= next_look_millis.load(std::memory_order_relaxed);
}

bool IsWatching() { return watching && !BorrowsParentMemory(); }

[[gnu::noinline]] void LookFromProgram() {
  if (!IsWatching() || IsInsideFork() ||
      heap_profile.InterruptedOnThisThread()) {
    return;
  }
  const LockGuard guard(lock);
  if (guard.taken_over()) gauge.Forget();
  if (!guard || !watching || !IsLookDue()) return;
  watcher.InThisProcess();
  LimitPlan plan;
  {
    const SignalBlock block;
    plan = LookAside();
    if (plan.wants_thread) watcher.Start(RunThread);
  }
  if (plan.wants_snapshot) {
    RequestSnapshot(
        MayBeInsideAllocator() ? Reason::kLimitUnattended : Reason::kLimit,
        Wait::kAWhile);
  }
}

void LookIfDue() {
  if (IsLookDue()) LookFromProgram();
}

// Leaves the watcher paused. Returns whether there was a thread to end.
bool EndThread() {
  watcher.InThisProcess().Pause();
  // A look in progress may be starting one. If the lock is stuck, the thread
  // may be waiting for it too, and ends by itself later.
  if (const LockGuard guard(lock); guard) {
    AwaitRemoval(std::exchange(last_visitor, 0));
  } else {
    return false;
  }
  return watcher.AwaitEnd();
}

}  // namespace

void StartLimitWatch() {
  const Settings& settings = ThisHost().settings;
  if (!settings.watch_limit) return;
  // Programs that are small and brief never look.
  start_millis = CoarseMillis();
  next_look_millis = start_millis + LimitPlan().rest_millis;
  next_look_above = settings.limit_bytes == 0
                        ? 4 * kMiB
                        : std::min(4 * kMiB, settings.limit_bytes / 4);
  watcher.InThisProcess();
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
  threaded_epoch = ForkEpoch();
  if (IsWatching() && may_have_limit && !watcher.InThisProcess().running()) {
    next_look_millis = 0;
  }
  // A guess at how much of its stack a thread uses.
  NoteGrowthOutsideMalloc(kMiB / 4);
}

void StopLimitThread() {
  if (!IsWatching()) return;
  if (EndThread()) next_look_millis = 0;
  watcher.Resume();
}

void StopLimitWatchForGood() {
  if (!IsWatching()) return;
  watching = false;
  EndThread();
  next_look_above = next_look_millis = UINT64_MAX;
  next_look_below = 0;
  FinishSnapshots();
}

LimitThreadPause::LimitThreadPause()
    : paused_(IsWatching()), had_thread_(paused_ && EndThread()) {}

LimitThreadPause::~LimitThreadPause() {
  if (!paused_) return;
  watcher.Resume();
  if (!had_thread_) return;
  next_look_millis = 0;
  LookFromProgram();
}

}  // namespace heldmem

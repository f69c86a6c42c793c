#include "allocator/trigger/limit_watch.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "allocator/host/host.h"
#include "allocator/memory/pressure.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/headroom.h"
#include "allocator/trigger/limit_plan.h"
#include "allocator/trigger/timeline_watch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/lock.h"
#include "base/side_stack.h"
#include "base/signal_block.h"

namespace heldmem {
namespace {

constexpr uint64_t kMiB = uint64_t{1} << 20;

// These only say when to check next, and order nothing.
std::atomic<uint64_t> growth_outside_malloc = 0;
std::atomic<uint64_t> next_check_above = UINT64_MAX;
std::atomic<uint64_t> next_check_below = 0;
std::atomic<uint64_t> next_check_millis = UINT64_MAX;
std::atomic<uint64_t> demand_at_wait = 0;
std::atomic<bool> may_have_limit = false;
// The fork epoch in which the program last started a thread; it orders nothing.
std::atomic<uint16_t> threaded_epoch = 0;

// Held through a check. Guards the rest of this group. A forked child goes on
// from its parent's level, or each would write a snapshot.
constinit Lock lock(LockRank::kLimitWatch, /*patience_millis=*/2000);
constinit PressureReader pressure_reader;
constinit LimitPlanner planner;
constinit LimitPlan plan;
uint64_t start_millis = 0;
uint64_t used_at_point = 0;

uint64_t Demand() {
  return heap_profile.footprint() +
         growth_outside_malloc.load(std::memory_order_relaxed);
}

// Makes a new plan. Runs for the holder of `lock`.
[[gnu::noinline]] bool CheckLimit() {
  const uint64_t now = CoarseMillis();
  const uint64_t demand = Demand();
  std::optional<Pressure> pressure = pressure_reader.Read(
      ProcPath("").view(), ThisHost().settings.limit_bytes);
  if (pressure) {
    pressure->threads -= std::min(pressure->threads, OwnThreadCount());
  }
  plan = planner.Plan(pressure, {.age_millis = now - start_millis,
                                 .demand = demand,
                                 .held = heap_profile.footprint(),
                                 .snapshot_bytes = SnapshotBytes(),
                                 .has_thread = JobRuns(Job::kLimitWatch),
                                 .is_writing = IsLimitSnapshotPending()});
  // A fast rise needs more points than the clock would give it.
  if (pressure) {
    used_at_point = std::min(used_at_point, pressure->used);
    if (pressure->used > used_at_point + pressure->limit / 24) {
      used_at_point = pressure->used;
      MakeTimelineDue();
    }
  }
  may_have_limit = pressure.has_value();
  next_check_millis = now + plan.rest_millis;
  // Each thread that grows then comes here, and waits.
  next_check_above = plan.outruns_snapshot ? 0 : demand + plan.rise_bytes;
  next_check_below = demand - std::min(demand, plan.fall_bytes);
  return true;
}

// Has `check` make a new plan under the lock, and takes the snapshot that it
// wants. Returns that plan, or an empty one if there was no check.
LimitPlan CheckAndSnapshot(void (*check)()) {
  LimitPlan made;
  {
    const LockGuard guard(lock);
    if (!guard) return made;
    if (guard.taken_over()) pressure_reader.Forget();
    plan = {};
    check();
    made = plan;
    if (made.wants_snapshot) QueueLimitSnapshot();
  }
  if (made.wants_snapshot || made.outruns_snapshot) {
    AwaitLimitSnapshot(made.is_last_chance);
  }
  return made;
}

constinit SideStack check_stack(48 << 10), watch_stack(64 << 10);

bool Watch() {
  LimitPlan made;
  do {
    made = CheckAndSnapshot([] { CheckLimit(); });
    NoteTimelineIfDue();
    if (!made.wants_thread) return true;
    watch_stack.ReleaseUnused();
  } while (Rest(made.thread_rest_millis));
  return !IsStandingAside();
}

constexpr Job kCheck = {.id = Job::kLimitCheck,
                        .body = CheckLimit,
                        .stack = check_stack,
                        .descriptors = Job::kOwn,
                        .resumes = false};
constexpr Job kWatch = {
    .id = Job::kLimitWatch,
    .body = Watch,
    .stack = watch_stack,
    .descriptors = Job::kOwn,
    .without_thread =
        "the memory limit is checked only as the program allocates"};

bool IsCheckDue() {
  const uint64_t demand = Demand();
  return demand >= next_check_above.load(std::memory_order_relaxed) ||
         demand < next_check_below.load(std::memory_order_relaxed) ||
         CoarseMillis() >= next_check_millis.load(std::memory_order_relaxed);
}

[[gnu::noinline]] void CheckFromProgram() {
  if (IsStandingAside() || !JobsAreAllowed() || BorrowsParentMemory() ||
      IsInsideFork() || heap_profile.InterruptedOnThisThread()) {
    return;
  }
  CheckAndSnapshot([] {
    if (!IsCheckDue()) return;
    {
      const SignalBlock block;
      // A check opens files. The program's other threads could close them
      // meanwhile, or count on getting their numbers.
      if (threaded_epoch != ForkEpoch() || StartJob(kCheck) != 0) {
        RunJobHere(kCheck);
      }
      AwaitJob(Job::kLimitCheck, UINT32_MAX);
    }
    if (plan.wants_thread) StartJob(kWatch);
  });
}

}  // namespace

void StartLimitWatch() {
  const Settings& settings = ThisHost().settings;
  if (!settings.watch_limit) return;
  // Programs that are small and brief never check.
  start_millis = CoarseMillis();
  may_have_limit = true;
  next_check_millis = start_millis + LimitPlan().rest_millis;
  next_check_above = settings.limit_bytes == 0
                         ? 4 * kMiB
                         : std::min(4 * kMiB, settings.limit_bytes / 4);
}

void WatchLimitFromNow() {
  threaded_epoch = ForkEpoch();
  if (ThisHost().settings.watch_limit) StartJob(kWatch);
}

void CheckLimitIfDue() {
  if (IsCheckDue()) CheckFromProgram();
  NoteTimelineIfDue();
}

void WatchBeforeWait() {
  const uint64_t before = demand_at_wait.load(std::memory_order_relaxed);
  if (Demand() > before + std::max(8 * kMiB, before / 8)) {
    demand_at_wait = Demand();
    MakeTimelineDue();
  }
  if (may_have_limit && !JobRuns(Job::kLimitWatch)) return CheckLimitIfDue();
  NoteTimelineIfDue();
}

void NoteGrowthOutsideMalloc(uint64_t bytes) {
  // Capped so that the sum cannot wrap.
  growth_outside_malloc.fetch_add(std::min(bytes, kMiB << 20),
                                  std::memory_order_relaxed);
  CheckLimitIfDue();
}

void NoteNewThread() {
  threaded_epoch = ForkEpoch();
  if (may_have_limit && !JobRuns(Job::kLimitWatch)) next_check_millis = 0;
  // A guess at how much of its stack a thread uses.
  NoteGrowthOutsideMalloc(kMiB / 4);
}

}  // namespace heldmem

#include "allocator/trigger/periodic.h"

#include <signal.h>
#include <time.h>

#include <algorithm>
#include <atomic>

#include "allocator/backend/allocator_code.h"
#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/host/sandbox.h"
#include "allocator/scan/freeze.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/allocator_call.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/idle_thread.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/signal_block.h"
#include "platform/loader/launch.h"
#include "platform/syscall.h"
#include "schema/request.h"

namespace heldmem {
namespace {

constexpr uint64_t kYouthMillis = 10'000;
// The alarm leaves the program this long between two rings.
constexpr uint64_t kLeastRestMillis = 10;
// A bare timer looks at an idle program no more often than this.
constexpr uint64_t kLeastIdleMillis = 100;
constexpr uint64_t kForever = UINT64_MAX / 4;

struct Schedule {
  // When each task is next due. Setting it to kForever confers the task.
  std::atomic<uint64_t> snapshot_due, trim_due;
  // Set on the only thread. `start_millis` is 0 where there is no such work.
  uint64_t start_millis = 0;
  pthread_t main_thread = {};
  int alarm = 0;
  // When the alarm will ring; 0 if the thread stands in for it. The program
  // starts a thread or sets `keeps_thread` and then reads this, and the timer
  // does the opposite.
  std::atomic<uint64_t> alarm_millis;
  std::atomic<bool> keeps_thread;
  // Whoever sets it clears it, and then starts the timer again.
  std::atomic<bool> timer_must_end;
  // These two order nothing.
  std::atomic<bool> main_thread_ended;
  std::atomic<bool> timer_is_bare;
  // Once the timer has started, the rest is its own.
  IdleThread first_thread;
  uint64_t next_look_millis = 0;
  uint64_t asked_trim_due = 0;
};
constinit ProcessLocal<Schedule> schedule;

// A child inherits these, as it does the settings, sockets, a seccomp filter
// and libc's count of threads. They order nothing.
bool has_periods = false;
bool is_emulated = false;
std::atomic<bool> alarm_is_forbidden = false;
std::atomic<bool> has_socket_timeouts = false;
std::atomic<bool> program_had_threads = false;
std::atomic<bool> timer_had_libc_thread = false;

uint64_t TrimPeriod() {
  return ThisBackend().controls.trim == nullptr
             ? 0
             : ThisHost().settings.trim_every_millis;
}

template <typename Task>
void RunIfDue(std::atomic<uint64_t>& due, uint64_t period, Task task) {
  const uint64_t start = MonotonicMillis();
  uint64_t was_due = due;
  if (start < was_due || !due.compare_exchange_strong(was_due, kForever)) {
    return;
  }
  task();
  // A slow task gets a rest as long as itself.
  due = std::max(was_due + period, 2 * MonotonicMillis() - start);
}

void TrimIfDue() {
  if (TrimPeriod() == 0 || OnBareThread() ||
      MonotonicMillis() < schedule->trim_due || BorrowsParentMemory() ||
      MayBeInsideAllocator()) {
    return;
  }
  RunIfDue(schedule->trim_due, TrimPeriod(), [] {
    const SignalBlock block;
    TrimHere();
  });
}

// The program trims for a bare timer, after its next sample or hooked wait. One
// that is idle comes to neither, and gets a single signal for each trim.
void AskForTrimIfIdle() {
  const uint64_t now = MonotonicMillis(), due = schedule->trim_due;
  if (now < std::max(due, schedule->next_look_millis)) return;
  schedule->next_look_millis =
      now + std::clamp(now - due, kLeastIdleMillis, 10 * kLeastIdleMillis);
  if (due == schedule->asked_trim_due || alarm_is_forbidden || is_emulated ||
      IsFreezingForbidden() || schedule->main_thread_ended) {
    return;
  }
  siginfo_t info = {};
  info.si_code = SI_TIMER;
  const int process = ProcessId();
  if (!schedule->first_thread.HasWaitedHarmlessly()) return;
  Syscall(SYS_rt_tgsigqueueinfo, process, schedule->first_thread.id(),
          request::kRequestSignal, &info);
  schedule->asked_trim_due = due;
}

void RunDueTasks(Wait wait) {
  RunIfDue(schedule->snapshot_due, ThisHost().settings.every_millis,
           [&] { RequestSnapshot(schema::Reason::kPeriodic, wait); });
  OnBareThread() ? AskForTrimIfIdle() : TrimIfDue();
}

uint64_t NextDue() {
  return std::min<uint64_t>(
      schedule->snapshot_due,
      std::max<uint64_t>(schedule->trim_due,
                         OnBareThread() ? schedule->next_look_millis : 0));
}

bool IsYoung() {
  return MonotonicMillis() < schedule->start_millis + kYouthMillis;
}

// 0 silences it. It rings on each second, in case a ring is lost.
void SetAlarm(uint64_t millis) {
  schedule->alarm_millis = millis;
  const itimerspec times = {{1, 0},
                            {static_cast<time_t>(millis / 1000),
                             static_cast<int64_t>(millis % 1000 * 1'000'000)}};
  Syscall(SYS_timer_settime, schedule->alarm, TIMER_ABSTIME, &times, nullptr);
}

void SetAlarmAfter(uint64_t millis) { SetAlarm(std::max(millis, NextDue())); }

bool HandOverToAlarm() {
  constexpr uint64_t kPauseMillis = 600;
  const auto suits_alarm = [] {
    return !schedule->keeps_thread && ProgramHasOneThread();
  };
  if (!IsYoung() || !suits_alarm()) return false;
  SetAlarmAfter(MonotonicMillis() + kPauseMillis);
  if (suits_alarm()) return true;
  SetAlarm(0);
  return false;
}

bool RunTimer() {
  if (schedule->alarm_millis != 0) SetAlarm(0);
  while (Rest(NextDue() - std::min(NextDue(), MonotonicMillis()))) {
    if (schedule->timer_must_end) return true;
    RunDueTasks(Wait::kUntilWritten);
    if (HandOverToAlarm()) return true;
  }
  return !IsStandingAside();
}

// Only an ordinary thread can trim, or read some allocators' statistics. But
// from its first one on, glibc takes locks in malloc and fork, which a signal
// handler that forks would wait for in vain, and which no detaching undoes. And
// it would run the exit handlers on ours, if that outlived the program's.
bool TimerWantsLibcThread() {
  const bool has_use = (TrimPeriod() != 0 && program_had_threads) ||
                       (ThisHost().settings.every_millis != 0 &&
                        ThisBackend().controls.statistics_need_libc_thread &&
                        (program_had_threads || !ThisLaunch().is_attached));
  return has_use && !schedule->main_thread_ended && !is_starting_thread &&
         !MayBeInsideAllocator();
}

bool ChooseTimerThread() {
  const bool wants_libc_thread = TimerWantsLibcThread();
  schedule->timer_is_bare = !wants_libc_thread;
  if (wants_libc_thread) timer_had_libc_thread = true;
  return wants_libc_thread;
}

constinit SideStack timer_stack(32 << 10);
constexpr Job kTimer = {
    .id = Job::kTimer,
    .body = RunTimer,
    .stack = timer_stack,
    .descriptors = Job::kShared,
    .wants_libc_thread = ChooseTimerThread,
    .without_thread = "HELDMEM_EVERY and HELDMEM_TRIM_EVERY are ignored"};

void StartInThisProcess() {
  const uint64_t now = schedule->start_millis = MonotonicMillis();
  schedule->main_thread =
      ThreadId() == ProcessId() ? pthread_self() : pthread_t();
  schedule->first_thread = IdleThread::This();
  const auto first_due = [&](uint64_t period) {
    return period == 0 ? kForever : std::min(now + period, kForever);
  };
  schedule->snapshot_due = first_due(ThisHost().settings.every_millis);
  schedule->trim_due = first_due(TrimPeriod());
  sigevent event = {};
  event.sigev_notify = SIGEV_SIGNAL;
  event.sigev_signo = request::kRequestSignal;
  if (!alarm_is_forbidden && !has_socket_timeouts &&
      Syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &schedule->alarm) ==
          0) {
    return SetAlarmAfter(now);
  }
  schedule->keeps_thread = true;
  StartJob(kTimer);
}

bool IsTimeForThread() {
  return schedule->alarm_millis != 0 && !IsYoung() && !is_starting_thread &&
         !MayBeInsideAllocator();
}

bool HasWork() { return has_periods && schedule->start_millis != 0; }

void StartTimerThread() {
  if (!HasWork() || schedule->alarm_millis == 0 || BorrowsParentMemory()) {
    return;
  }
  SetAlarm(0);
  StartJob(kTimer);
}

// From the alarm to a thread, or from a bare thread to an ordinary one.
void ImproveTimer() {
  if (!HasWork() || !JobsAreAllowed()) return;
  if (IsTimeForThread()) StartTimerThread();
  // While the writer runs, the timer may be waiting for it.
  if (!schedule->timer_is_bare || !JobRuns(Job::kTimer) ||
      JobRuns(Job::kWriter) || IsStandingAside() || !TimerWantsLibcThread()) {
    return;
  }
  // If it does not end in time it goes on as it is, until the next try.
  constexpr uint64_t kPatienceMillis = 10;
  const SignalBlock block;
  schedule->timer_must_end = true;
  WakeRestingJobs();
  AwaitJob(Job::kTimer, kPatienceMillis);
  schedule->timer_must_end = false;
  StartJob(kTimer);
}

}  // namespace

void StartPeriodicWork() {
  has_periods = ThisHost().settings.every_millis != 0 ||
                ThisHost().settings.trim_every_millis != 0;
  if (!has_periods) return;
  is_emulated = IsEmulated();
  if (ThisLaunch().is_attached && !ProgramHasOneThread()) {
    program_had_threads = true;
  }
  schedule.WipeInChildren();
  StartInThisProcess();
}

void RestartPeriodicWorkInChild() {
  if (has_periods && JobsAreAllowed()) StartInThisProcess();
}

void BeforeHookedWait() {
  if (!HasWork()) return;
  if (is_emulated || IsFreezingForbidden()) KeepTimerThread();
  ImproveTimer();
}

void TrimForBareTimer() {
  if (HasWork() && JobsAreAllowed() && schedule->timer_is_bare) TrimIfDue();
}

void KeepTimerThread() {
  if (!HasWork() || BorrowsParentMemory()) return;
  schedule->keeps_thread = true;
  StartTimerThread();
}

void BeforeSocketTimeout() {
  has_socket_timeouts = true;
  KeepTimerThread();
}

void ForbidAlarm() {
  alarm_is_forbidden = true;
  KeepTimerThread();
}

constinit thread_local bool is_starting_thread = false;

void AfterThreadStarts() {
  program_had_threads = true;
  StartTimerThread();
  ImproveTimer();
}

bool ForkLocksOnlyForTimer() {
  return timer_had_libc_thread && !program_had_threads && JobsAreAllowed();
}

void BeforeThreadEnds(pthread_t thread) {
  if (!HasWork() || thread != schedule->main_thread) return;
  const StandAside aside;
  schedule->main_thread_ended = true;
}

void OnAlarm() {
  if (!HasWork()) return;
  if (schedule->alarm_millis == 0) return TrimIfDue();
  if (IsTimeForThread()) return StartTimerThread();
  RunDueTasks(Wait::kShortly);
  SetAlarmAfter(MonotonicMillis() + kLeastRestMillis);
}

void HelpTimer() {
  ImproveTimer();
  TrimForBareTimer();
}

}  // namespace heldmem

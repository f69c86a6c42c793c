#include "allocator/threads/own_threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <optional>

#include "allocator/hooks/hooks.h"
#include "allocator/host/sandbox.h"
#include "allocator/profile/sampler.h"
#include "allocator/threads/wait_limit.h"
#include "base/check.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "base/futex.h"
#include "base/log.h"
#include "base/pages.h"
#include "base/signal_block.h"
#include "base/text.h"
#include "platform/bare_thread.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// A job can be stuck in a file system, or behind the very thread that waits.
constexpr uint64_t kLongestWaitMillis = 10'000;
constexpr uint64_t kLongestRestMillis = 1000;
// Enough for most snapshots, so that a program that keeps changing its user can
// still have one.
constexpr uint64_t kGraceMillis = 25;
constexpr uint64_t kLastWordsMillis = 8;

constexpr uint32_t kWanted = 1;
constexpr uint32_t kRuns = 2;
constexpr uint32_t kAwaited = 4;  // Until it is idle. It orders nothing.

struct Slot {
  // Whoever sets kRuns starts the job, and owns it until it clears kRuns.
  std::atomic<uint32_t> stage;
  std::atomic<const Job*> job;  // Stored before kWanted.
  // The id of the thread that is on the job's stack, which it is for a moment
  // after kRuns is cleared. The kernel zeroes a bare thread's.
  std::atomic<uint32_t> on_stack;
  // The thread that it last had, and when that was done. The kernel lists a
  // thread for longer still, and gives its id to another much later.
  std::atomic<int> last_thread;
  std::atomic<uint64_t> done_millis;
  // That of the job's own thread while it has kRuns; or 0. It orders nothing.
  std::atomic<uintptr_t> thread_pointer;
  std::atomic<bool> failure_logged;  // Likewise.
};

struct State {
  Slot slots[Job::kCount];
  // How many StandAsides live. It is raised before they read a slot's stage,
  // and read after kRuns is set, so one side always sees the other.
  std::atomic<uint32_t> asides;
  std::atomic<uint64_t>
      stop_millis;  // Stored before `asides` is raised from 0.
  bool is_detached =
      false;  // It counts among them. Attaching and detaching own it.
  // These three order nothing.
  std::atomic<uint64_t> hurry_until_millis;
  std::atomic<uint32_t> stops;
  std::atomic<uint64_t> next_count_millis;  // Spaces out IsProgramGone.
  WaitState waits;
};
constinit ProcessLocal<State> state;

// False before start-up and after ForGood. A child inherits it.
std::atomic<bool> allowed = false;

constinit thread_local uint32_t asides_of_this_thread = 0;

// By job, mapped by whoever first starts it. They outlast the threads.
std::atomic<void*> control_blocks[Job::kCount];

bool Claim(Slot& slot) { return (slot.stage.fetch_or(kRuns) & kRuns) == 0; }

// Gives up kRuns. Returns true if it has it again, since work came meanwhile.
bool ReleaseOrReclaim(Slot& slot) {
  if ((slot.stage.fetch_and(~kRuns) & kWanted) == 0) slot.stage &= ~kAwaited;
  FutexWake(&slot.stage);
  return (slot.stage & kWanted) != 0 && !IsStandingAside() && Claim(slot);
}

void RunWhileWanted(Slot& slot, bool own_thread) {
  do {
    if (own_thread) slot.thread_pointer = ThreadPointer();
    if (!own_thread && !OnBareThread()) slot.stage |= kAwaited;
    while (!IsStandingAside() &&
           (slot.stage.fetch_and(~kWanted) & kWanted) != 0) {
      HELDMEM_CHECK((slot.stage & kRuns) != 0);
      if (!slot.job.load()->body()) slot.stage |= kWanted;
    }
    slot.job.load()->stack.ReleaseUnused();
    slot.thread_pointer = 0;
    slot.done_millis = MonotonicMillis();
  } while (ReleaseOrReclaim(slot));
}

void RunOwnThread(Slot& slot) {
  slot.last_thread = ThreadId();
  const Job::Descriptors descriptors = slot.job.load()->descriptors;
  if (descriptors != Job::kShared) {
    DetachDescriptors(/*keep_stderr=*/descriptors == Job::kOwnAndStderr);
  }
  RunWhileWanted(slot, /*own_thread=*/true);
}

// The slot whose bare thread this is, or null.
Slot* SlotOfBareThread() {
  for (size_t id = 0; id < Job::kCount; ++id) {
    if (reinterpret_cast<uintptr_t>(control_blocks[id].load()) ==
        ThreadPointer()) {
      return &state->slots[id];
    }
  }
  return nullptr;
}

void* MapControlBlock() {
  const size_t size = BareThreadLocalBytes();
  char* area = MapGuardedPages(size);
  if (area == nullptr) return nullptr;
  void* block = cpu::PlaceControlBlock({area, size});
  if (kChecksAreOn) {
    // A bare thread that touches a thread-local then faults.
    Syscall(SYS_mprotect, area, size, PROT_NONE);
    Syscall(SYS_mprotect, PageStart(reinterpret_cast<uintptr_t>(block)),
            PageSize(), PROT_READ | PROT_WRITE);
  }
  return block;
}

int StartBare(const Job& job, Slot& slot) {
  std::atomic<void*>& block = control_blocks[job.id];
  if (block == nullptr) block = MapControlBlock();
  if (block == nullptr || job.stack.Top() == nullptr) return ENOMEM;
  return StartBareThread(
      job.stack.Top(), block,
      [] {
        const uint64_t all = ~uint64_t{0};
        Syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, nullptr, sizeof all);
        RunOwnThread(*SlotOfBareThread());
      },
      &slot.on_stack);
}

int StartThroughLibc(const Job& /*job*/, Slot& slot) {
  const auto run = [](void* its_slot) -> void* {
    // libc waits for each of its threads to take this one.
    const uint64_t mask =
        ~(uint64_t{1} << (ThisLibc().set_credentials_signal - 1));
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
    pthread_detach(pthread_self());
    RunOwnThread(*static_cast<Slot*>(its_slot));
    return nullptr;
  };
  const SamplingPause pause;
  const int saved_errno = errno;
  pthread_t thread;
  const int error = HELDMEM_NEXT(pthread_create)(&thread, nullptr, run, &slot);
  errno = saved_errno;
  return error;
}

int StartOnOwnThread(const Job& job, Slot& slot) {
  // qemu-user aborts at a new thread in the child of a process that had some.
  if (ForkEpoch() > 1 && IsEmulated()) return ENOSYS;
  return job.wants_libc_thread != nullptr && job.wants_libc_thread()
             ? StartThroughLibc(job, slot)
             : StartBare(job, slot);
}

int StartOnThisThread(const Job& job, Slot& slot) {
  slot.on_stack = ThreadId();
  std::optional<LimitedWait> wait;
  if (job.id == Job::kWriter && !IsOwnThread(ThreadId())) {
    wait.emplace(/*is_writer=*/true);
  }
  const bool ran =
      job.stack.Call([&] { RunWhileWanted(slot, /*own_thread=*/false); });
  slot.on_stack = 0;
  FutexWake(&slot.on_stack);
  return ran ? 0 : ENOMEM;
}

// Waits until `word & mask` is 0. Returns false if `deadline` comes first.
bool AwaitClear(const std::atomic<uint32_t>& word, uint32_t mask,
                uint64_t deadline) {
  for (uint32_t seen; ((seen = word) & mask) != 0;) {
    const uint64_t now = MonotonicMillis();
    if (now >= deadline) return false;
    FutexWait(&word, seen, std::min(deadline - now, kLongestRestMillis));
  }
  return true;
}

int Start(const Job& job, int (*start)(const Job&, Slot&)) {
  if (!allowed) return 0;
  Slot& slot = state->slots[job.id];
  // The thread inherits this. And a handler that came while we had kRuns would
  // wait for the job in vain.
  const SignalBlock block;
  slot.job = &job;
  slot.stage |= kWanted;
  if (!Claim(slot)) return 0;
  while (IsStandingAside()) {
    if (!ReleaseOrReclaim(slot)) return 0;
  }
  AwaitClear(slot.on_stack, UINT32_MAX, UINT64_MAX);
  const int error = start(job, slot);
  if (error != 0) {
    slot.stage = 0;
    FutexWake(&slot.stage);
  }
  return error;
}

// Counts a main thread that has ended. Nothing without /proc.
std::optional<uint64_t> ProgramThreadCount() {
  constexpr uint64_t kDots = 2;
  // Ours are counted on both sides, so one that comes or goes is the program's.
  const uint32_t before = OwnThreadCount();
  struct stat info = {};
  if (!StatPath("/proc/self/task", &info) || info.st_nlink <= kDots) {
    return std::nullopt;
  }
  return info.st_nlink - kDots - std::min(before, OwnThreadCount());
}

bool IsHurriedOrDismissed() {
  // Loops call this, and nearly no process is ever hurried.
  const uint64_t hurry_until = state->hurry_until_millis;
  return (hurry_until != 0 && CoarseMillis() < hurry_until) ||
         (IsStandingAside() && MonotonicMillis() >= state->stop_millis);
}

bool CountIfStopped(bool stops) {
  if (stops) ++state->stops;
  return stops;
}

// libc ends the process with its last thread, but the kernel's exit does not.
bool IsProgramGone() { return ProgramHasOneThread() && MainThreadHasEnded(); }

}  // namespace

void AllowOwnThreads() {
  state.WipeInChildren();
  if (std::exchange(state->is_detached, false)) {
    for (uint8_t id = 0; id < Job::kCount; ++id) {
      AwaitJob(static_cast<Job::Id>(id), kLongestWaitMillis);
      state->slots[id].stage &= ~kWanted;
    }
    --state->asides;
  }
  allowed = true;
}

void StopOwnThreads() {
  constexpr uint64_t kPatienceMillis = 2;
  allowed = false;
  state->is_detached = true;
  state->stop_millis = MonotonicMillis();
  ++state->asides;
  FutexWake(&state->asides);
  for (uint8_t id = 0; id < Job::kCount; ++id) {
    AwaitThreadGone(static_cast<Job::Id>(id), kPatienceMillis);
  }
}

void ForbidOwnThreads() { allowed = false; }

bool JobsAreAllowed() { return allowed; }

int StartJob(const Job& job) {
  const int error = Start(job, StartOnOwnThread);
  if (error != 0 && !job.without_thread.empty() &&
      !state->slots[job.id].failure_logged.exchange(true)) {
    LogLine(
        Text<200>(job.without_thread, ": no thread: ", Errno{error}).view());
  }
  return error;
}

void RunJobHere(const Job& job) { Start(job, StartOnThisThread); }

bool JobRuns(Job::Id id) { return (state->slots[id].stage & kRuns) != 0; }

void MarkAwaited(Job::Id id) {
  std::atomic<uint32_t>& stage = state->slots[id].stage;
  for (uint32_t seen = stage; (seen & (kRuns | kWanted)) != 0;) {
    if (stage.compare_exchange_weak(seen, seen | kAwaited)) return;
  }
}

bool IsAwaited(Job::Id id) { return (state->slots[id].stage & kAwaited) != 0; }

void AwaitJob(Job::Id id, uint64_t millis) {
  AwaitClear(state->slots[id].stage, kRuns, MonotonicMillis() + millis);
}

void AwaitThreadGone(Job::Id id, uint64_t millis) {
  constexpr uint64_t kSurelyGoneMillis = 2000;
  Slot& slot = state->slots[id];
  if (slot.job == nullptr) return;
  const uint64_t deadline = MonotonicMillis() + millis;
  if (!AwaitClear(slot.stage, kRuns, deadline) ||
      !AwaitClear(slot.on_stack, UINT32_MAX, deadline)) {
    return;
  }
  int thread = slot.last_thread;
  // If the job runs again, that may be its new thread.
  if (thread == 0 || (JobRuns(id) && !IsStandingAside())) return;
  if (MonotonicMillis() < slot.done_millis + kSurelyGoneMillis) {
    AwaitRemoval(thread);
  }
  slot.last_thread.compare_exchange_strong(thread, 0);
}

bool IsStandingAside() { return state->asides != 0; }

bool MustStop() {
  return CountIfStopped(IsHurriedOrDismissed() || IsShortOfTime());
}

bool MustGiveWay() {
  return CountIfStopped((IsStandingAside() && IsHurriedOrDismissed()) ||
                        IsOutOfTime());
}

void HurryFor(uint64_t millis) {
  state->hurry_until_millis = CoarseMillis() + millis;
}

WaitState& Waits() { return state->waits; }

uint32_t StopCount() { return state->stops; }

bool Rest(uint64_t millis) {
  FutexWait(&state->asides, 0, std::min(millis, kLongestRestMillis));
  if (IsStandingAside()) return false;
  const uint64_t now = MonotonicMillis();
  if (now < state->next_count_millis) return true;
  if (IsProgramGone()) return false;
  state->next_count_millis = now + kLongestRestMillis;
  return true;
}

void WakeRestingJobs() { FutexWake(&state->asides); }

bool JobsAwaitThisThread() {
  if (!allowed) return true;
  return IsStandingAside() &&
         (OnBareThread() || asides_of_this_thread > 0 ||
          std::ranges::any_of(state->slots, [](const Slot& slot) {
            return slot.thread_pointer == ThreadPointer();
          }));
}

bool OnBareThread() { return SlotOfBareThread() != nullptr; }

uint32_t OwnThreadCount() {
  return std::ranges::count_if(
      state->slots, [](const Slot& slot) { return slot.thread_pointer != 0; });
}

bool IsOwnThread(int id) {
  return std::ranges::any_of(state->slots, [&](const Slot& slot) {
    return slot.thread_pointer != 0 && slot.last_thread == id;
  });
}

bool ProgramHasOneThread() { return ProgramThreadCount() == 1; }

StandAside::StandAside(bool process_ends) {
  if (!allowed || BorrowsParentMemory()) return;
  HELDMEM_CHECK(!OnBareThread());
  epoch_ = ForkEpoch();
  ++asides_of_this_thread;
  if (!IsStandingAside()) {
    state->stop_millis = MonotonicMillis() + (process_ends ? 0 : kGraceMillis);
  }
  ++state->asides;
  if (std::ranges::none_of(
          state->slots, [](const Slot& slot) { return slot.job != nullptr; })) {
    return;
  }
  FutexWake(&state->asides);
  if (process_ends) AwaitJob(Job::kWriter, kLastWordsMillis);
  for (uint8_t id = 0; id < Job::kCount && !process_ends; ++id) {
    AwaitThreadGone(static_cast<Job::Id>(id), kLongestWaitMillis);
  }
}

StandAside::~StandAside() {
  if (epoch_ == 0) return;
  --asides_of_this_thread;
  if (epoch_ != ForkEpoch() || --state->asides != 0) return;
  for (Slot& slot : state->slots) {
    if ((slot.stage & kWanted) != 0 && slot.job.load()->resumes) {
      StartJob(*slot.job);
    }
  }
}

void StandAside::ForGood() {
  if (std::exchange(epoch_, 0) != 0) allowed = false;
}

}  // namespace heldmem

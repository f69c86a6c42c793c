#include "allocator/startup.h"

#include <cxxabi.h>
#include <errno.h>

#include <utility>

#include "allocator/backend/allocator_code.h"
#include "allocator/backend/backend.h"
#include "allocator/backend/mimalloc_locks.h"
#include "allocator/entry/operator_routes.h"
#include "allocator/hooks/hooks.h"
#include "allocator/host/bootstrap.h"
#include "allocator/host/host.h"
#include "allocator/host/placement.h"
#include "allocator/host/sandbox.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/exit.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "allocator/trigger/shared_signal.h"
#include "allocator/trigger/threaded_timers.h"
#include "allocator/trigger/timeline_watch.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/fork.h"
#include "platform/cpu.h"
#include "platform/loader/launch.h"
#include "platform/loader/loaded_object.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {
namespace {

const char* const* attached_variables = nullptr;

uint64_t Seed() {
  return ThisHost().settings.seed.value_or(WallNanos() ^ ThreadPointer());
}

void LearnHost() {
  RememberLaunch();
  RememberProgramPath(ThisLaunch().name);
  UseVdsoClock(reinterpret_cast<ClockFunction>(
      FindDefinition(cpu::kVdsoClock, MainObject()).address));
  FindPlacement();
  RememberHost(attached_variables != nullptr ? attached_variables
                                             : ThisLaunch().environment);
}

void ConfigureSampling() {
  const Settings& settings = ThisHost().settings;
  ConfigureSampler(settings.sample_interval, Seed());
  StartTracking(settings.sample_interval,
                /*may_thin=*/!settings.sample_interval_is_chosen);
}

void StartSampling() {
  const Settings& settings = ThisHost().settings;
  if (!ThisHost().profiling) return ConfigureSampler(std::nullopt, 0);
  ConfigureSampling();
  FollowCode();
  WatchForRuntimes(
      {.java_frames = settings.java_frames,
       .python_frames = settings.python != PythonDetail::kOff,
       .before_wait = NoteTimelineIfDue,
       .before_end = settings.at_exit ? SnapshotBeforeEnd : nullptr});
}

// From here on malloc works. The backend may call our other hooks as it starts.
void StartAllocating() {
  if (ThisLaunch().is_attached) {
    if (!ThisHost().profiling) return;
    ChooseBackend();
    LocateAllocatorCode();
    ListLibcDiversions(*ThisBackend().object);
    ListOperatorDiversions();
  } else if (ThisPlacement().obstacle == Obstacle::kNone) {
    ChooseBackend();
    RouteOperators();
  } else {
    PassToNextAllocator();
    PassToNextOperators();
    StepOutOfCalls();
  }
}

void AfterForkInChild() {
  OpenMimallocLocks();
  ReseedSampler(Seed() + ForkEpoch());
  RestartPeriodicWorkInChild();
  StartTimeline();
}

void AtExit(void* /*unused*/) {
  if (ThisHost().settings.at_exit) SnapshotAtExit();
  FinishSnapshotsAtExit();
  StandAside(/*process_ends=*/true).ForGood();
}

void FollowForkAndExit() {
  static constinit bool is_following = false;  // Handlers cannot be taken back.
  if (std::exchange(is_following, true)) return;
  WatchForks(AfterForkInChild);
  // Registered before the loader's own handler, and for no library, so it runs
  // after every destructor has freed what it will.
  abi::__cxa_atexit(AtExit, nullptr, nullptr);
}

void AcceptRequests() {
  AllowOwnThreads();
  PrepareWriter();
  if (!ThisLaunch().is_attached) ShareSignal(ThisHost().settings.signal);
  CatchRequestSignal();
  ShareSignalWithTimers();
  MarkAsTakingRequests();
}

void StartWatching() {
  StartPeriodicWork();
  StartLimitWatch();
  StartTimeline();
  AfterEachSample([] {
    CheckLimitIfDue();
    HelpTimer();
  });
}

using Phase = void (*)();

// At the first call of any hook. They allocate nothing, and take no lock of
// libc's but the loader's, which its holder may take again.
constexpr Phase kEarlyPhases[] = {LearnHost, BindLibcHooks, StartSampling,
                                  StartAllocating, HideFromSanitizer};

constexpr Phase kLatePhases[] = {FollowForkAndExit, AcceptRequests,
                                 StartWatching};

}  // namespace

void RunLatePhases() {
  const int saved_errno = errno;
  const SamplingPause pause;
  for (const Phase phase : kLatePhases) phase();
  errno = saved_errno;
}

void RunEarlyPhasesWith(const char* const* variables) {
  attached_variables = variables;
  if (!internal::bootstrapped) return Bootstrap();
  RememberHost(variables);
  if (ThisHost().profiling) ConfigureSampling();
}

constinit bool internal::bootstrapped = false;

[[gnu::noinline]] void internal::RunEarlyPhases() {
  bootstrapped = true;
  for (const Phase phase : kEarlyPhases) phase();
}

}  // namespace heldmem

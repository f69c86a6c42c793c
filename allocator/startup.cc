// The library's life: first allocation, constructor, fork and exit.

#include <cxxabi.h>
#include <errno.h>

#include "allocator/backend/backend.h"
#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/host.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/tracking.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "allocator/trigger/shared_signal.h"
#include "base/clock.h"
#include "base/fork.h"
#include "base/log.h"
#include "base/syscall.h"
#include "unwind/java/jvm.h"
#include "unwind/launch.h"
#include "unwind/loaded_object.h"

namespace heldmem {
namespace {

bool bootstrapped = false;  // Set before there is a second thread.

uint64_t Seed() {
  return ThisHost().settings.seed.value_or(WallNanos() ^ ThreadPointer());
}

[[gnu::noinline]] void BootstrapOnce() {
  bootstrapped = true;
  RememberLaunch();
  UseVdsoClock(reinterpret_cast<ClockFunction>(
      FindDefinition("__vdso_clock_gettime", MainObject()).address));
  const Settings settings = RememberHost();
  const bool profiling = ThisHost().profiling;
  ConfigureSampler(
      profiling ? std::optional(settings.sample_interval) : std::nullopt,
      Seed());
  if (profiling) {
    StartTracking(settings.sample_interval,
                  /*may_thin=*/!settings.sample_interval_is_chosen);
  }
  // A backend may call these as it starts.
  BindMappingFunctions();
  BindLoaderFunctions();
  BindThreadFunctions();
  ChooseBackend(settings.preload, profiling);
  BindLibcAliases();
  BindOperators();
  BindSignalFunctions();
  BindProcessFunctions();
  if (profiling) WatchForJvm(settings.java_frames);
}

void AfterForkInChild() {
  ReseedSampler(Seed() + ForkEpoch());
  NoteProcessStart();
  RestartPeriodicWorkInChild();
}

void AtExit(void* /*unused*/) {
  if (ThisHost().settings.at_exit) {
    RequestSnapshot(Reason::kExit, Wait::kUntilWritten);
  } else {
    FinishSnapshots();
  }
}

// Everything that takes a lock of libc's waits until here.
[[gnu::constructor]] void Start() {
  Bootstrap();
  if (!ThisHost().profiling) return;
  const int saved_errno = errno;
  {
    const SamplingPause pause;
    RememberStderr();
    ParseSettings(ThisLaunch().environment, LogLine);
    WatchForks(AfterForkInChild);
    NoteProcessStart();
    // Registered before the loader's own handler, and for no library, so it
    // runs after every destructor has freed what it will.
    abi::__cxa_atexit(AtExit, nullptr, nullptr);
    ShareSignal(ThisHost().settings.signal);
    CatchRequestSignal();
    StartPeriodicWork();
    StartLimitWatch();
  }
  errno = saved_errno;
}

}  // namespace

void Bootstrap() {
  if (!bootstrapped) [[unlikely]] {
    BootstrapOnce();
  }
}

}  // namespace heldmem

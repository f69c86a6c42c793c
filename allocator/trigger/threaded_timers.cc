#include "allocator/trigger/threaded_timers.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#include <atomic>

#include "allocator/hooks/hooks.h"
#include "allocator/scan/freeze.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "platform/libc.h"

namespace heldmem {
namespace {

std::atomic<bool> has_reset = false;  // It orders nothing.

int CreateInLibc(clockid_t clock, sigevent* event, timer_t* timer) {
  return Original<decltype(timer_create)>("timer_create")(clock, event, timer);
}

// It fails for want of a stack, but only after the reset.
void AskForImpossibleTimer() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{1} << 60);
  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD;
  event.sigev_notify_attributes = &attributes;
  timer_t timer;
  CreateInLibc(CLOCK_MONOTONIC, &event, &timer);
}

// A child that shares our memory, but has its own actions, takes the reset.
void ResetElsewhere() {
  const SignalBlock block;
  const int saved_errno = errno;
  CallOnSpareStack([] {
    alignas(16) char stack[16 << 10];
    const int64_t child = cpu::Clone(CLONE_VM | CLONE_VFORK, std::end(stack),
                                     nullptr, nullptr, AskForImpossibleTimer);
    if (child > 0) Syscall(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  });
  errno = saved_errno;
}

int CreateTimer(clockid_t clock, sigevent* event, timer_t* timer) {
  if (event == nullptr || event->sigev_notify != SIGEV_THREAD || has_reset) {
    return CreateInLibc(clock, event, timer);
  }
  ForbidAlarm();
  if (JobsAreAllowed() && !IsFreezingForbidden()) ResetElsewhere();
  const int result = CreateInLibc(clock, event, timer);
  CatchRequestSignal();  // In case there could be no child.
  has_reset = true;
  return result;
}

}  // namespace

void ShareSignalWithTimers() {
  if (!ThisLibc().resets_timer_signal) return;
  RelinkHooks(*FindNextDefinition(ThisLibc().symbol).object,
              {{"timer_create", CreateTimer}});
}

}  // namespace heldmem

#include "allocator/trigger/allocator_call.h"

#include <errno.h>
#include <signal.h>

#include "allocator/backend/allocator_code.h"
#include "allocator/backend/backend.h"
#include "allocator/profile/sampler.h"
#include "allocator/scan/freeze.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/check.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/futex.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "platform/cpu.h"
#include "platform/syscall.h"
#include "schema/request.h"

namespace heldmem {
namespace {

constexpr uint64_t kPatienceMillis = 400;
// A waiting thread gets this long to wake before anyone is interrupted.
constexpr uint64_t kFirstCallMillis = 3;

// A signal to the process can wake one thread and be taken by another, which
// ends the first one's epoll_wait. So the main thread alone is asked at first.
void CallForOffers(bool is_early) {
  siginfo_t info = {};
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = reinterpret_cast<void*>(kCallForOffers);
  if (is_early && !IsFreezingForbidden() && !MainThreadHasEnded()) {
    Syscall(SYS_rt_tgsigqueueinfo, ProcessId(), ProcessId(),
            request::kRequestSignal, &info);
    return;
  }
  Syscall(SYS_rt_sigqueueinfo, ProcessId(), request::kRequestSignal, &info);
}

}  // namespace

bool CallAllocatorHere(void (*function)(void*), void* argument) {
  HELDMEM_CHECK(!OnBareThread());
  const int saved_errno = errno;
  const SamplingPause pause;
  const FloatGuard guard;
  const bool called = CallOnSpareStack([&] { function(argument); });
  errno = saved_errno;
  return called;
}

bool TrimHere() {
  return ThisBackend().controls.trim != nullptr &&
         CallAllocatorHere([](void*) { ThisBackend().controls.trim(); },
                           nullptr);
}

bool PendingAllocatorCall::Post(void (*function)(void*), void* argument,
                                bool may_interrupt, void (*announce)()) {
  HELDMEM_CHECK(stage_ == kNone);
  function_ = function;
  argument_ = argument;
  stage_ = kPosted;
  announce();
  const uint64_t deadline = CoarseMillis() + kPatienceMillis;
  FutexWait(&stage_, kPosted, kFirstCallMillis);
  for (uint32_t stage; (stage = stage_) < kDone;) {
    if (stage == kPosted) {
      if ((CoarseMillis() >= deadline || IsStandingAside()) &&
          stage_.compare_exchange_strong(stage, kNone)) {
        return false;
      }
      if (may_interrupt) {
        CallForOffers(CoarseMillis() + kPatienceMillis / 2 < deadline);
      }
    }
    FutexWait(&stage_, stage, stage == kPosted ? 1 : 100);
  }
  return stage_.exchange(kNone) == kDone;
}

bool PendingAllocatorCall::Offer() {
  if (stage_ != kPosted) return true;
  if (MayBeInsideAllocator()) return false;
  const SignalBlock block;
  uint32_t posted = kPosted;
  if (!stage_.compare_exchange_strong(posted, kTaken)) return true;
  const uint64_t start = ThreadNanos();
  const bool called = CallAllocatorHere(function_, argument_);
  AddToWait(ThreadNanos() - start);
  stage_ = called ? kDone : kFailed;
  FutexWake(&stage_);
  return true;
}

}  // namespace heldmem

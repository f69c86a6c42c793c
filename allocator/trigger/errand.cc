#include "allocator/trigger/errand.h"

#include <errno.h>
#include <signal.h>

#include "allocator/backend/allocator_code.h"
#include "allocator/profile/sampler.h"
#include "base/clock.h"
#include "base/float_guard.h"
#include "base/futex.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "base/syscall.h"
#include "schema/request.h"

namespace heldmem {
namespace {

constexpr uint64_t kPatienceMillis = 400;
// A waiting thread gets this long to wake before anyone is interrupted.
constexpr uint64_t kFirstCallMillis = 3;

alignas(kPageSize) char errand_stack[size_t{64} << 10];

void CallForOffers() {
  siginfo_t info = {};
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = reinterpret_cast<void*>(kErrandCall);
  Syscall(SYS_rt_sigqueueinfo, ProcessId(), request::kRequestSignal, &info);
}

}  // namespace

void RunErrandHere(void (*errand)(void*), void* argument) {
  const int saved_errno = errno;
  const SamplingPause pause;
  const FloatGuard guard;
  CallOnStack(errand_stack, errand, argument);
  errno = saved_errno;
}

bool ErrandDesk::Post(void (*errand)(void*), void* argument, bool may_interrupt,
                      void (*announce)()) {
  errand_ = errand;
  argument_ = argument;
  stage_ = kPosted;
  announce();
  const uint64_t deadline = CoarseMillis() + kPatienceMillis;
  FutexWait(&stage_, kPosted, kFirstCallMillis);
  for (uint32_t stage; (stage = stage_) != kDone;) {
    if (stage == kPosted) {
      if (CoarseMillis() >= deadline &&
          stage_.compare_exchange_strong(stage, kNone)) {
        return false;
      }
      if (may_interrupt) CallForOffers();
    }
    FutexWait(&stage_, stage, stage == kPosted ? 1 : 100);
  }
  stage_ = kNone;
  return true;
}

bool ErrandDesk::Offer() {
  if (stage_ != kPosted) return true;
  if (MayBeInsideAllocator()) return false;
  const SignalBlock block;
  uint32_t posted = kPosted;
  if (!stage_.compare_exchange_strong(posted, kTaken)) return true;
  RunErrandHere(errand_, argument_);
  stage_ = kDone;
  FutexWake(&stage_);
  return true;
}

}  // namespace heldmem

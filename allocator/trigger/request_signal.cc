#include "allocator/trigger/request_signal.h"

#include <signal.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>

#include "allocator/scan/freeze.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/interrupted_call.h"
#include "allocator/trigger/older_waits.h"
#include "allocator/trigger/periodic.h"
#include "base/fork.h"
#include "base/side_stack.h"
#include "base/signal_block.h"
#include "platform/cpu.h"
#include "platform/syscall.h"
#include "schema/request.h"

namespace heldmem {
namespace {

using cpu::KernelAction;
using Handler = KernelAction::Handler;

constexpr uintptr_t kIgnore = 1;

// glibc's handler for thread cancellation, or null. Stored before ours replaces
// it.
std::atomic<Handler> glibc_handler = nullptr;
constinit KernelAction glibc_action = {};

// The handler's mask has it, and the handler may wait.
void SpareChildSignal(const ucontext_t& context) {
  const uint64_t spared = UnhandledChildSignal() & ~MaskOf(context);
  Syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &spared, nullptr, sizeof spared);
}

HELDMEM_SIGNAL_HANDLER void OnRequestSignal(int number, siginfo_t* info,
                                            void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (info->si_code == SI_QUEUE || info->si_code == SI_TIMER) {
    if (!JobsAreAllowed() || BorrowsParentMemory()) return;
    SpareChildSignal(interrupted);
    const auto value = reinterpret_cast<uintptr_t>(info->si_value.sival_ptr);
    const auto handle = [&] {
      info->si_code == SI_TIMER ? OnAlarm() : RequestForCommand(value);
    };
    // The thread's own stack, or its alternate one, may be nearly full.
    if (!StandStillIfAsked(value, interrupted) && !CallOnSpareStack(handle)) {
      handle();
    }
    CancelRestartIfSignalled(interrupted);
    ResumeOlderWait(interrupted, NoteCutShort(interrupted));
  } else if (const Handler handler = glibc_handler.load()) {
    // It may unwind the thread instead of returning, and expects the usual
    // mask.
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK, &interrupted.uc_sigmask, nullptr,
            8);
    handler(number, info, context);
  }
}

// libc refuses to handle this signal.
KernelAction SetAction(const KernelAction* action) {
  KernelAction old = {};
  Syscall(SYS_rt_sigaction, request::kRequestSignal, action, &old,
          sizeof old.mask);
  return old;
}

}  // namespace

void CatchRequestSignal() {
  const KernelAction current = SetAction(nullptr);
  if (current.handler == OnRequestSignal) return;
  if (reinterpret_cast<uintptr_t>(current.handler) > kIgnore) {
    glibc_action = current;
    glibc_handler = current.handler;
  }
  const KernelAction ours = KernelAction::For(
      OnRequestSignal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, ~uint64_t{0});
  SetAction(&ours);
}

void ReleaseRequestSignal() {
  if (SetAction(nullptr).handler != OnRequestSignal) return;
  if (glibc_handler == nullptr) return IgnoreRequestSignal();
  SetAction(&glibc_action);
}

void IgnoreRequestSignal() {
  const KernelAction ignore =
      KernelAction::For(reinterpret_cast<Handler>(kIgnore), 0, 0);
  SetAction(&ignore);
}

}  // namespace heldmem

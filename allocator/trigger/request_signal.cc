#include "allocator/trigger/request_signal.h"

#include <signal.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>

#include "allocator/threads/own_threads.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/periodic.h"
#include "base/fork.h"
#include "base/side_stack.h"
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

HELDMEM_SIGNAL_HANDLER void OnRequestSignal(int number, siginfo_t* info,
                                            void* context) {
  if (info->si_code == SI_QUEUE || info->si_code == SI_TIMER) {
    const auto handle = [info] {
      if (info->si_code == SI_TIMER) return OnAlarm();
      RequestForCommand(reinterpret_cast<uintptr_t>(info->si_value.sival_ptr));
    };
    // The thread's own stack, or its alternate one, may be nearly full.
    if (JobsAreAllowed() && !BorrowsParentMemory() &&
        !CallOnSpareStack(handle)) {
      handle();
    }
  } else if (const Handler handler = glibc_handler.load()) {
    // It may unwind the thread instead of returning, and expects the usual
    // mask.
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK,
            &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr, 8);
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
  const Handler current = SetAction(nullptr).handler;
  if (current == OnRequestSignal) return;
  if (reinterpret_cast<uintptr_t>(current) > kIgnore) glibc_handler = current;
  const KernelAction ours = KernelAction::For(
      OnRequestSignal, SA_SIGINFO | SA_RESTART | SA_ONSTACK, ~uint64_t{0});
  SetAction(&ours);
}

void IgnoreRequestSignal() {
  const KernelAction ignore =
      KernelAction::For(reinterpret_cast<Handler>(kIgnore), 0, 0);
  SetAction(&ignore);
}

}  // namespace heldmem

#include "allocator/trigger/request_signal.h"

#include <signal.h>
#include <ucontext.h>

#include <atomic>
#include <cstdint>

#include "allocator/trigger/dispatcher.h"
#include "base/syscall.h"
#include "schema/request.h"

// libc refuses to handle this signal, so we need a way back from the handler of
// our own. Unwinders know a signal frame by exactly these bytes.
extern "C" void heldmem_return_from_signal();
asm(R"(
  .pushsection .text
  .globl heldmem_return_from_signal
  .hidden heldmem_return_from_signal
  nop
heldmem_return_from_signal:
  mov $15, %rax  # rt_sigreturn
  syscall
  .popsection
)");

namespace heldmem {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

struct KernelAction {
  Handler handler;
  uint64_t flags;
  void (*restorer)();
  uint64_t mask;
};

constexpr uint64_t kHasRestorer = 0x04000000;
constexpr uintptr_t kIgnore = 1;

// glibc's handler for thread cancellation, or null. Stored before ours replaces
// it.
std::atomic<Handler> glibc_handler = nullptr;

void OnRequestSignal(int number, siginfo_t* info, void* context) {
  if (info->si_code == SI_QUEUE) {
    RequestForCommand(reinterpret_cast<uintptr_t>(info->si_value.sival_ptr));
  } else if (const Handler handler = glibc_handler.load()) {
    // It may unwind the thread instead of returning, and expects the usual
    // mask.
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK,
            &static_cast<ucontext_t*>(context)->uc_sigmask, nullptr, 8);
    handler(number, info, context);
  }
}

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
  const KernelAction ours = {
      OnRequestSignal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | kHasRestorer,
      heldmem_return_from_signal, ~uint64_t{0}};
  SetAction(&ours);
}

void IgnoreRequestSignal() {
  const KernelAction ignore = {reinterpret_cast<Handler>(kIgnore), 0, nullptr,
                               0};
  SetAction(&ignore);
}

}  // namespace heldmem

// Every way that libc offers to set a signal's disposition or stack. Inside
// libc they do not go through the public sigaction, so each needs its own
// definition.

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "allocator/hooks/hooks.h"
#include "allocator/trigger/alternate_stack.h"
#include "allocator/trigger/shared_signal.h"

namespace heldmem {
namespace {

bool IsOurs(int number, sighandler_t handler) {
  Bootstrap();
  return IsSharedSignal(number) && handler != SIG_ERR;
}

sighandler_t SetHandler(int number, sighandler_t handler, int flags) {
  struct sigaction action = {}, old = {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  if ((flags & SA_RESTART) != 0) sigaddset(&action.sa_mask, number);
  return ProgramSigaction(number, &action, &old) == 0 ? old.sa_handler
                                                      : SIG_ERR;
}

sighandler_t BsdSignal(int number, sighandler_t handler) {
  return IsOurs(number, handler) ? SetHandler(number, handler, SA_RESTART)
                                 : HELDMEM_NEXT(signal)(number, handler);
}

sighandler_t SysvSignal(int number, sighandler_t handler) {
  return IsOurs(number, handler)
             ? SetHandler(number, handler,
                          static_cast<int>(SA_RESETHAND | SA_NODEFER))
             : HELDMEM_NEXT(sysv_signal)(number, handler);
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

HELDMEM_EXPORT int sigaction(int number, const struct sigaction* action,
                             struct sigaction* old) noexcept {
  return ProgramSigaction(number, action, old);
}

HELDMEM_EXPORT sighandler_t signal(int number, sighandler_t handler) noexcept {
  return BsdSignal(number, handler);
}

HELDMEM_EXPORT sighandler_t bsd_signal(int number,
                                       sighandler_t handler) noexcept {
  return BsdSignal(number, handler);
}

HELDMEM_EXPORT sighandler_t ssignal(int number, sighandler_t handler) noexcept {
  return BsdSignal(number, handler);
}

HELDMEM_EXPORT sighandler_t sysv_signal(int number,
                                        sighandler_t handler) noexcept {
  return SysvSignal(number, handler);
}

HELDMEM_EXPORT sighandler_t __sysv_signal(int number,
                                          sighandler_t handler) noexcept {
  return SysvSignal(number, handler);
}

HELDMEM_EXPORT sighandler_t sigset(int number, sighandler_t handler) noexcept {
  if (!IsOurs(number, handler)) {
    return Next<decltype(signal)>("sigset")(number, handler);
  }
  struct sigaction old = {};
  ProgramSigaction(number, nullptr, &old);
  if (handler != SIG_HOLD) SetHandler(number, handler, 0);
  sigset_t just_this, blocked;
  sigemptyset(&just_this);
  sigaddset(&just_this, number);
  sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &just_this,
              &blocked);
  return sigismember(&blocked, number) != 0 ? SIG_HOLD : old.sa_handler;
}

HELDMEM_EXPORT int sigignore(int number) noexcept {
  if (!IsOurs(number, SIG_IGN)) return Next<int(int)>("sigignore")(number);
  return SetHandler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

HELDMEM_EXPORT int sigaltstack(const stack_t* stack, stack_t* old) noexcept {
  const int result = HELDMEM_NEXT(sigaltstack)(stack, old);
  if (result == 0) NoteAlternateStack(stack);
  return result;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace heldmem

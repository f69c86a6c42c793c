// Every way that libc offers to set a signal's disposition. Inside libc they do
// not go through the public sigaction, so each needs its own definition.

#include <errno.h>
#include <pthread.h>
#include <signal.h>

#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "allocator/host.h"
#include "allocator/trigger/request_signal.h"
#include "allocator/trigger/shared_signal.h"
#include "unwind/loaded_object.h"

namespace heldmem {
namespace {

using SignalFunction = sighandler_t(int number, sighandler_t handler);

struct {
  SignalFunction* signal;
  SignalFunction* sysv_signal;
  SignalFunction* sigset;
  int (*sigignore)(int number);
  int (*pthread_cancel)(pthread_t thread);
} next;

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
                                 : next.signal(number, handler);
}

sighandler_t SysvSignal(int number, sighandler_t handler) {
  return IsOurs(number, handler)
             ? SetHandler(number, handler,
                          static_cast<int>(SA_RESETHAND | SA_NODEFER))
             : next.sysv_signal(number, handler);
}

}  // namespace

void BindSignalFunctions() {
  SigactionFunction* next_sigaction = nullptr;
  BindToNext("sigaction", next_sigaction);
  UseSigaction(next_sigaction);
  BindToNext("signal", next.signal);
  BindToNext("sysv_signal", next.sysv_signal);
  BindToNext("sigset", next.sigset);
  BindToNext("sigignore", next.sigignore);
  BindToNext("pthread_cancel", next.pthread_cancel);
}

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

HELDMEM_EXPORT int sigaction(int number, const struct sigaction* action,
                             struct sigaction* old) noexcept {
  Bootstrap();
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
  if (!IsOurs(number, handler)) return next.sigset(number, handler);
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
  if (!IsOurs(number, SIG_IGN)) return next.sigignore(number);
  return SetHandler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

// From glibc 2.34, the first call replaces the request signal's handler.
HELDMEM_EXPORT int pthread_cancel(pthread_t thread) {
  Bootstrap();
  const int result = next.pthread_cancel(thread);
  if (ThisHost().profiling) CatchRequestSignal();
  return result;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)

}  // namespace heldmem

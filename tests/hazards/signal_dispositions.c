// SIGUSR2's disposition reads back as it was set, and its flags and mask take
// effect.
#include "hazard.h"

static volatile sig_atomic_t calls, other_blocked, self_blocked;

static void handler(int signal) {
  sigset_t blocked;
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  other_blocked = sigismember(&blocked, SIGUSR1);
  self_blocked = sigismember(&blocked, SIGUSR2);
  calls++;
}

static struct sigaction current(void) {
  struct sigaction action;
  MUST(sigaction(SIGUSR2, NULL, &action) == 0);
  return action;
}

int main(void) {
  const int known =
      SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER | SA_RESETHAND;
  CHECK(current().sa_handler == SIG_DFL && (current().sa_flags & known) == 0,
        "not the default at first");

  struct sigaction action = {.sa_handler = handler,
                             .sa_flags = SA_NODEFER | SA_RESETHAND};
  sigaddset(&action.sa_mask, SIGUSR1);
  MUST(sigaction(SIGUSR2, &action, NULL) == 0);
  CHECK((current().sa_flags & known) == action.sa_flags, "the flags changed");
  MUST(raise(SIGUSR2) == 0);
  CHECK(calls == 1 && other_blocked && !self_blocked,
        "the handler ran with the wrong mask");
  CHECK(current().sa_handler == SIG_DFL, "SA_RESETHAND was not honoured");

  CHECK(signal(SIGUSR2, handler) == SIG_DFL,
        "signal returned the wrong handler");
  MUST(raise(SIGUSR2) == 0);
  CHECK(calls == 2 && !other_blocked && self_blocked,
        "signal set the wrong mask");
  CHECK(sigset(SIGUSR2, SIG_HOLD) == handler,
        "sigset returned the wrong handler");
  CHECK(sigset(SIGUSR2, SIG_IGN) == SIG_HOLD, "sigset forgot the hold");
  CHECK(sysv_signal(SIGUSR2, SIG_DFL) == SIG_IGN,
        "sysv_signal returned the wrong handler");
}

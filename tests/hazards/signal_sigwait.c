// With all signals blocked, each one stays pending for sigtimedwait or
// signalfd; no other thread takes it.
#include <sys/signalfd.h>
#include "hazard.h"

static void send_and_linger(int signal) {
  MUST(kill(getpid(), signal) == 0);
  churn(500);
  usleep(10000);
}

int main(void) {
  static const int signals[] = {SIGTERM, SIGINT,  SIGHUP,
                                SIGALRM, SIGUSR1, SIGUSR2};
  churn(2000);
  sigset_t all;
  sigfillset(&all);
  MUST(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  int fd = signalfd(-1, &all, SFD_NONBLOCK);
  MUST(fd >= 0);

  for (size_t i = 0; i < COUNT(signals); i++) {
    const char* name = strsignal(signals[i]);
    send_and_linger(signals[i]);
    CHECK(sigtimedwait(&all, NULL, &(struct timespec){0}) == signals[i],
          "sigtimedwait missed %s", name);

    struct signalfd_siginfo info;
    send_and_linger(signals[i]);
    CHECK(read(fd, &info, sizeof info) > 0 && (int)info.ssi_signo == signals[i],
          "signalfd missed %s", name);
  }
}

// Threads, forks and a signal handler all come before any library's
// constructor.
#include <gnu/libc-version.h>

#include "hazard.h"

static volatile sig_atomic_t received;

static void handler(int signal) { received = 1; }

static void preinit(void) {
  MUST(signal(SIGUSR2, handler) != SIG_ERR);
  // Before 2.34, threads need libpthread's constructor.
  if (strverscmp(gnu_get_libc_version(), "2.34") >= 0) {
    start_load();
    usleep(20000);
    stop_load();
  }
  pid_t child = must_fork();
  if (child == 0) {
    churn(500);
    _exit(0);
  }
  // Not expect_clean_exit: an old libc's clock crashes this early.
  int status;
  MUST(waitpid(child, &status, 0) == child);
  CHECK(status == 0, "the child ended with status %d", status);
}
PREINIT(preinit);

int main(void) {
  MUST(raise(SIGUSR2) == 0);
  CHECK(received, "the early handler was lost");
}

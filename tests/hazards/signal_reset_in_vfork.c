// A vfork child resets SIGUSR2, as Python's subprocess does; the parent keeps
// its handler.
#include "hazard.h"

static volatile sig_atomic_t received;

static void handler(int signal) { received = 1; }

int main(void) {
  MUST(signal(SIGUSR2, handler) != SIG_ERR);
  pid_t child = vfork();
  if (child == 0) _exit(signal(SIGUSR2, SIG_DFL) != handler);
  expect_clean_exit(child, "the child");
  MUST(raise(SIGUSR2) == 0);
  CHECK(received, "the parent lost its handler");
}

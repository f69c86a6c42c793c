// An ignored SIGUSR2 is still ignored in a new program, however that is
// started.
#include <spawn.h>

#include "hazard.h"

// Run without the preload, the shell survives only if the signal is ignored.
#define SCRIPT "kill -USR2 $$"

int main(void) {
  MUST(unsetenv("LD_PRELOAD") == 0 && signal(SIGUSR2, SIG_IGN) != SIG_ERR);
  char* const command[] = {"/bin/sh", "-c", SCRIPT, NULL};
  pid_t child;
  MUST(posix_spawn(&child, command[0], NULL, NULL, command, environ) == 0);
  expect_clean_exit(child, "the posix_spawn child");
  CHECK(system(SCRIPT) == 0, "the child of system died");
  CHECK(pclose(popen(SCRIPT, "r")) == 0, "the child of popen died");

  for (int way = 0; way < 5; way++) {
    child = must_fork();
    if (child == 0) {
      if (way == 0) execve(command[0], command, environ);
      if (way == 1) execvp("sh", command);
      if (way == 2) execl(command[0], "sh", "-c", SCRIPT, NULL);
      if (way == 3) execlp("sh", "sh", "-c", SCRIPT, NULL);
      if (way == 4) {
        execle(command[0], "sh", "-c", SCRIPT " && test $X", NULL,
               (char*[]){"X=1", NULL});
      }
      _exit(127);
    }
    expect_clean_exit(child, "a child that called exec");
  }
  CHECK(execl("/no/such/file", "x", NULL) == -1 && errno == ENOENT,
        "a failed exec lost its errno");
}

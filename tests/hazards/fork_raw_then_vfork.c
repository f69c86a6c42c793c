// A child made by the system call, whose first act is vfork, still gets its
// snapshots.
#include <glob.h>

#include "hazard.h"

int main(void) {
  if (!getenv("LD_PRELOAD")) return 0;
  const pid_t child = raw_fork();
  if (child == 0) {
    if (vfork() == 0) {
      execl("/no/such/program", "none", NULL);
      _exit(0);
    }
    // Before glibc 2.25, raise and getpid would still mean the parent.
    _exit(kill((pid_t)syscall(SYS_getpid), SIGUSR2));
  }
  expect_clean_exit(child, "the child");
  char pattern[PATH_MAX];
  snprintf(pattern, sizeof pattern, "%s/*-%d-*-signal.pb.gz",
           getenv("HELDMEM_DIR"), child);
  glob_t found;
  CHECK(glob(pattern, 0, NULL, &found) == 0, "the child ignored its signal");
}

// Unshare works through syscall() as it does through its wrapper.
#include "hazard.h"

#include <sched.h>
#include <sys/syscall.h>

int main(void) {
  for (double end = now() + 0.5; now() < end;) churn(64);
  if (syscall(SYS_unshare, CLONE_NEWUSER) == 0) return 0;
  CHECK(errno != EINVAL, "refused: the process has another thread");
  SKIP_FOR_WANT_OF("user namespaces");
}

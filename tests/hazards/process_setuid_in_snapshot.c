// When setuid returns, no task is root any more, even while a snapshot is being
// written.
#include "tasks.h"

int main(void) {
  if (getuid() != 0) SKIP_FOR_WANT_OF("root");
  make_snapshots_slow(30000);
  start_snapshot();
  MUST(setuid(65534) == 0);
  CHECK(tasks_with("Uid:\t0\t") == 0, "a task is still root");
}

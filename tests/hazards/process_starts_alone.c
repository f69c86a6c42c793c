// Sandboxes such as Chromium's insist on a single thread at the start and after
// fork.
#include "tasks.h"

int main(void) {
  churn(200);
  CHECK(tasks_with("Pid:") == 1, "not alone at the start");
  pid_t child = must_fork();
  if (child == 0) {
    churn(200);
    _exit(tasks_with("Pid:") != 1);
  }
  expect_clean_exit(child, "a child that must be alone");
}

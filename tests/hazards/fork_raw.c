// A child made by the system call, which runs no fork handlers, allocates.
#include "hazard.h"

int main(void) {
  void* inherited = filled_block(4 * MIB, 8);
  for (int i = 0; i < 20; i++) {
    churn(200);
    pid_t child = raw_fork();
    MUST(child >= 0);
    if (child == 0) {
      check_and_free(inherited, 4 * MIB, 8);
      churn(500);
      _exit(0);
    }
    expect_clean_exit(child, "the child");
  }
}

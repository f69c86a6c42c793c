// Terabytes of untouched address space, as sanitizers reserve, do not hold up
// the exit.
#include "hazard.h"

#include <sys/syscall.h>

int main(void) {
  pid_t child = must_fork();
  if (child == 0) {
    // Not through mmap, which a preload would record.
    const long result =
        syscall(SYS_mmap, 0L, 16L << 40, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
    if (result > 0) *(volatile char*)result = 1;
    churn(200);
    exit(0);
  }
  expect_clean_exit(child, "the exit");
}

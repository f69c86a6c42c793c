// Terabytes of untouched address space, as sanitizers reserve, do not hold up
// the exit.
#include "hazard.h"

#include <sys/syscall.h>

int main(void) {
  pid_t child = must_fork();
  if (child == 0) {
    // Not through libc, which a preload could see.
    register long flags __asm__("r10") =
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    register long file __asm__("r8") = -1, offset __asm__("r9") = 0;
    long result = SYS_mmap;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(0L), "S"(16L << 40), "d"(PROT_READ | PROT_WRITE),
                       "r"(flags), "r"(file), "r"(offset)
                     : "rcx", "r11", "memory");
    if (result > 0) *(volatile char*)result = 1;
    churn(200);
    exit(0);
  }
  expect_clean_exit(child, "the exit");
}

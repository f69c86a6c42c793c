// A program can have the kernel trap its reads of the time-stamp counter, as
// recorders do, or its system calls, as Wine does.
#include <sys/prctl.h>

#include "hazard.h"

static void spin(void) {
  for (volatile int i = 0; i < 150000000; i++) {
  }
}

static void trap_counter(void) {
  if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0) return;  // Not on this CPU.
  // Not malloc, since some allocators read the clock themselves.
  MUST(mmap(NULL, 64 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
            -1, 0) != MAP_FAILED);
  spin();
}

static void trap_calls(void) {
  enum { DISPATCH = 59, ALLOW = 0, BLOCK = 1 };
  static volatile char selector = ALLOW;
  if (prctl(DISPATCH, 1UL, 0UL, 0UL, &selector) != 0) return;
  selector = BLOCK;
  spin();
  selector = ALLOW;
}

static void trap(int way) { way == 0 ? trap_counter() : trap_calls(); }

int main(void) { in_children(2, trap, "a program that traps itself"); }

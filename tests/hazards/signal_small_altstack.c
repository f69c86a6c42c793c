// A handler that fits its alternate stack still fits when a snapshot comes
// first.
#include "hazard.h"

#include <sys/auxv.h>

static volatile sig_atomic_t handled;
static volatile long delay;

static void note(int number) {
  while (delay > 0) delay--;
  handled = 1;
}

int main(void) {
  static char memory[128 * KIB];
  char* base = memory + 64 * KIB;
  stack_t stack = {.ss_sp = base, .ss_size = 32 * KIB};
  struct sigaction action = {.sa_handler = note, .sa_flags = SA_ONSTACK};
  MUST(sigaltstack(&stack, NULL) == 0 &&
       sigaction(SIGUSR1, &action, NULL) == 0 &&
       sigaction(SIGUSR2, &action, NULL) == 0);

  // Another signal shows how much the kernel's frame and the handler need.
  memset(memory, 0x5a, sizeof memory);
  raise(SIGUSR1);
  size_t unused = 0;
  while (base[unused] == 0x5a) unused++;
  stack.ss_size = (stack.ss_size - unused + 256 + 63) & -64;
  if (sigaltstack(&stack, NULL) != 0) {
    return 0;  // No program can have a stack this tight here.
  }

  memset(memory, 0x5a, sizeof memory);
  handled = 0;
  delay = 40000000;  // Time for a signal of heldmem's to fall due.
  kill(getpid(), SIGUSR2);
  MUST(handled);
  CHECK(is_filled(memory, 0x5a, 64 * KIB),
        "wrote beneath an alternate stack of %zu bytes", stack.ss_size);
}

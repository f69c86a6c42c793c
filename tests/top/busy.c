// Holds a table, leaks, and churns, until its input ends. One more holder has a
// name that would set the terminal's title.
#include <poll.h>
#include <sys/mman.h>

#include "tests/programs/program.h"

SITE static void table(void) { Keep(malloc(900 * MIB)); }
SITE static void leak(void) { Keep(malloc(100 * KIB)); }
SITE static void churn(void) { free(Keep(malloc(2 * MIB))); }

static void hold_from_generated_code(void) {
  // push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret
  static const char kCode[] = "\x55\x48\x89\xe5\xff\xd6\x5d\xc3";
  void* code = mmap(0, KIB, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(code, kCode, sizeof kCode);
  Truth("code", (size_t)code, sizeof kCode);
  Keep(((void* (*)(size_t, void* (*)(size_t)))code)(800 * MIB, malloc));
}

int main(void) {
  table();
  hold_from_generated_code();
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  for (Ready(); poll(&input, 1, 10) <= 0; churn()) leak();
}

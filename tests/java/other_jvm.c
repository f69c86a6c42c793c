// Stands in for OpenJ9's libjvm.so: it has AsyncGetCallTrace, which must not be
// called, a SIGUSR2 handler, and generated code that is named in a perf map.
#include <signal.h>
#include <sys/mman.h>

#include "tests/programs/program.h"

void AsyncGetCallTrace(void) { abort(); }

static void Dump(int number) {
  MUST(number == SIGUSR2 && write(STDOUT_FILENO, "dumped\n", 7) == 7);
}

SITE static void native_method(void) { Keep(malloc(16 * MIB)); }

SITE void JNI_CreateJavaVM(void) {
  signal(SIGUSR2, Dump);
  // push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret
  static const unsigned char kCode[] = {0x55, 0x48, 0x89, 0xe5,
                                        0xff, 0xd7, 0x5d, 0xc3};
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(page != MAP_FAILED);
  printf("code %zu\n", (size_t)memcpy(page, kCode, sizeof kCode));
  ((void (*)(void (*)(void)))page)(native_method);
}

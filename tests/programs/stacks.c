// Allocates under each kind of frame that an unwinder can get wrong.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "program.h"

#define LEAF(name) \
  SITE void name(void) { Keep(malloc(16 * MIB)); }

LEAF(under_constructor)
LEAF(under_plain)
LEAF(under_alloca)
LEAF(under_realigned)
LEAF(under_signal)
LEAF(under_alternate_stack)
LEAF(under_qsort)
LEAF(under_thread)
LEAF(under_coroutine)
LEAF(under_recursion)
LEAF(under_deep_recursion)
LEAF(under_frame_pointer_only)
LEAF(under_no_information)
LEAF(under_code_only)
LEAF(under_generated)

SITE static void plain(void) { under_plain(); }

SITE static void with_alloca(size_t size) {
  Keep(alloca(size));
  under_alloca();
}

SITE static void realigned(size_t size, int b, int c, int d, int e, int f,
                           int on_stack) {
  __attribute__((aligned(128))) char aligned[128];
  Keep(aligned);
  Keep(alloca(size + b + c + d + e + f + on_stack));
  under_realigned();
}

SITE static void handler(int number) {
  number == SIGUSR1 ? under_signal() : under_alternate_stack();
}

SITE static void interrupted(void) {
  static char alternate[64 * 1024];
  MUST(sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate},
                   NULL) == 0);
  struct sigaction action = {.sa_handler = handler};
  MUST(sigaction(SIGUSR1, &action, NULL) == 0);
  action.sa_flags = SA_ONSTACK;
  MUST(sigaction(SIGHUP, &action, NULL) == 0 && raise(SIGUSR1) == 0 &&
       raise(SIGHUP) == 0);
}

SITE static int compare(const void* a, const void* b) {
  under_qsort();
  return a < b;
}

SITE static void* thread_body(void* unused) {
  under_thread();
  return unused;
}

SITE static void coroutine_body(void) { under_coroutine(); }

SITE static void recurse(int depth, void (*leaf)(void)) {
  depth > 1 ? recurse(depth - 1, leaf) : leaf();
}

// None has call frame information. The second shows its size as it returns.
void frame_pointer_only(void (*leaf)(void));
void code_only(void (*leaf)(void));
void no_information(void (*leaf)(void));
#define ASSEMBLY(name, code)                                                  \
  __asm__(".pushsection .text; .balign 4\n.type " #name ", %function\n" #name \
          ": " code "\n.size " #name ", . - " #name "\n.popsection")
#ifdef __aarch64__
ASSEMBLY(frame_pointer_only,
         "stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0;"
         "ldp x29, x30, [sp], #16; ret");
ASSEMBLY(code_only, "str x30, [sp, #-16]!; blr x0; ldr x30, [sp], #16; ret");
ASSEMBLY(no_information,
         "stp x19, x30, [sp, #-16]!; mov x19, sp; blr x0; mov sp, x19;"
         "ldp x19, x30, [sp], #16; ret");
#else
ASSEMBLY(frame_pointer_only,
         "push %rbp; mov %rsp, %rbp; call *%rdi; pop %rbp; ret");
ASSEMBLY(code_only, "sub $8, %rsp; call *%rdi; add $8, %rsp; ret");
ASSEMBLY(
    no_information,
    "push %rbx; mov %rsp, %rbx; call *%rdi; mov %rbx, %rsp; pop %rbx; ret");
#endif

SITE static void calls_assembly(void) {
  frame_pointer_only(under_frame_pointer_only);
  code_only(under_code_only);
  no_information(under_no_information);
}

// libc's own frames lie between these and the allocator.
SITE static void calls_libc(void) {
  static char text[16 * MIB];
  memset(text, 'x', sizeof text - 1);
  Keep(strdup(text));
  char* copy = NULL;
  MUST(asprintf(&copy, "%s", text) > 0);
  size_t size = 0;
  char* line = NULL;
  MUST(getline(&line, &size, fmemopen(text, sizeof text, "r")) > 0);
  FILE* stream = open_memstream(&copy, &size);
  MUST(fprintf(stream, "%s", text) > 0 && fflush(stream) == 0);
}

SITE static void calls_generated(void) {
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(page != MAP_FAILED);
  memcpy(page, (void*)frame_pointer_only, 32);
  __builtin___clear_cache(page, (char*)page + 32);
  ((void (*)(void (*)(void)))page)(under_generated);
}

// Runs under the loader's entry point, as the constructors of libraries do.
SITE static void early(void) { under_constructor(); }
__attribute__((section(".preinit_array"),
               used)) static void (*const preinit)(void) = early;

SITE int main(void) {
  plain();
  with_alloca(1000);
  realigned(1000, 0, 0, 0, 0, 0, 1);
  interrupted();
  int pair[2] = {0};
  qsort(pair, 2, sizeof pair[0], compare);
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, thread_body, NULL) == 0 &&
       pthread_join(thread, NULL) == 0);

#ifdef __GLIBC__
  ucontext_t back, coroutine;
  MUST(getcontext(&coroutine) == 0);
  coroutine.uc_stack =
      (stack_t){.ss_sp = Keep(malloc(64 * KIB)), .ss_size = 64 * KIB};
  coroutine.uc_link = &back;
  makecontext(&coroutine, coroutine_body, 0);
  MUST(swapcontext(&back, &coroutine) == 0);
#endif

  recurse(400, under_recursion);
  recurse(5000, under_deep_recursion);
  calls_libc();
  calls_assembly();
  calls_generated();
  Ready();
}

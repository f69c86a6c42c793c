// What the test programs share; see Process in harness.py.
#ifndef HELDMEM_TESTS_PROGRAMS_PROGRAM_H_
#define HELDMEM_TESTS_PROGRAMS_PROGRAM_H_

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)

// A function that keeps its own frame and its name.
#define SITE __attribute__((noipa, optimize("no-optimize-sibling-calls")))

#define MUST(condition)                                                      \
  ((condition) ? (void)0                                                     \
               : (fprintf(stderr, "line %d: %s: %s\n", __LINE__, #condition, \
                          strerror(errno)),                                  \
                  _exit(1)))

static inline void* Keep(void* block) {
  MUST(block != NULL);
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

static inline void Truth(const char* site, size_t bytes, size_t objects) {
  printf("%s %zu %zu\n", site, bytes, objects);
}

// Returns 0 at the end of the input.
static inline int Ready(void) {
  puts("ready");
  fflush(stdout);
  char c = 0;
  while (c != '\n') {
    const ssize_t count = read(STDIN_FILENO, &c, 1);
    if (count == 0 || (count < 0 && errno != EINTR)) return 0;
  }
  return 1;
}

static inline int Is(const char* a, const char* b) { return strcmp(a, b) == 0; }

#endif  // HELDMEM_TESTS_PROGRAMS_PROGRAM_H_

// The program defines malloc itself, and libc's other functions lead to it.
#include "hazard.h"

__attribute__((weak)) void* reallocarray(void* block, size_t count,
                                         size_t size);
void* __libc_malloc(size_t size);
void* __libc_realloc(void* block, size_t size);
void __libc_free(void* block);

static int reallocs;

void* malloc(size_t size) { return __libc_malloc(size); }
void free(void* block) { __libc_free(block); }

void* realloc(void* block, size_t size) {
  reallocs++;
  return __libc_realloc(block, size);
}

int main(void) {
  churn(2000);
  if (!reallocarray) return 0;
  reallocs = 0;
  free(reallocarray(NULL, 10, 10));
  CHECK(reallocs == 1, "reallocarray bypassed the program's realloc");
}

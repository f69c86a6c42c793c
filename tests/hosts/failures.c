// Prints what each allocation that must fail leaves in errno, whatever was
// there before.
#include <malloc.h>
#include <stdint.h>

#include "tests/programs/program.h"

#define SHOW(call)                                    \
  do {                                                \
    errno = before;                                   \
    const int failed = (call) == NULL;                \
    printf("%s: %d %d\n", #call, failed, (int)errno); \
  } while (0)

int main(void) {
  const size_t huge = SIZE_MAX / 2 + 1, odd = huge + 1;
  void* block = Keep(malloc(100));
  const int earlier[] = {0, EINVAL, ENOMEM, EBADF};
  for (size_t i = 0; i < sizeof earlier / sizeof *earlier; i++) {
    const int before = earlier[i];
    // Some fail on the fast path, and some at a sample point.
    for (size_t size = 1; size <= 64 * MIB; size *= 64) {
      SHOW(memalign(odd, size));
      SHOW(aligned_alloc(odd, size));
      SHOW(memalign(huge / 2, size));
      void* result = NULL;
      printf("%d\n", posix_memalign(&result, 24, size));
      printf("%d\n", posix_memalign(&result, huge / 2, size));
    }
    const size_t sizes[] = {huge / 2, huge, SIZE_MAX};
    for (size_t k = 0; k < sizeof sizes / sizeof *sizes; k++) {
      const size_t size = sizes[k];
      SHOW(malloc(size));
      SHOW(calloc(1, size));
      SHOW(calloc(size, size));
      SHOW(realloc(Keep(block), size));
      SHOW(memalign(64, size));
      SHOW(memalign(odd, size));
      SHOW(aligned_alloc(64, size));
      SHOW(valloc(size));
      SHOW(pvalloc(size));
    }
  }
}

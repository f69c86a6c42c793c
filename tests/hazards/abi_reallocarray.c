// reallocarray resizes blocks from malloc, and fails with ENOMEM on overflow,
// keeping the block.
#include "hazard.h"

// Newer than the glibc that this is built against.
__attribute__((weak)) void* reallocarray(void* block, size_t count,
                                         size_t size);

int main(void) {
  if (!reallocarray) SKIP_FOR_WANT_OF("a glibc with reallocarray");
  void* block = reallocarray(filled_block(100, 7), 1000, 24);
  CHECK(block && is_filled(block, 7, 100), "reallocarray lost the contents");
  CHECK(malloc_usable_size(block) >= 24000, "reallocarray returned too little");
  errno = 0;
  CHECK(!reallocarray(block, SIZE_MAX / 2 + 2, 2),
        "reallocarray ignored an overflow");
  CHECK(errno == ENOMEM, "overflow set errno to %d, not ENOMEM", errno);
  check_and_free(block, 100, 7);
  MUST(block = reallocarray(NULL, 10, 10));
  free(block);
}

// Passes blocks from malloc to mimalloc's own calls. Needs it as the backend.
#include <dlfcn.h>
#include <stdint.h>

#include "program.h"

enum { kSize = 100000 };

SITE static void* freed(void) { return Keep(malloc(kSize)); }
SITE static void* moved(void) { return Keep(malloc(kSize)); }
SITE static void* not_moved(void) { return Keep(malloc(kSize)); }
SITE static void* freed_on_failure(void) { return Keep(malloc(kSize)); }

int main(void) {
  typedef void* Resize(void*, size_t);
  void (*mi_free)(void*) = Keep(dlsym(RTLD_DEFAULT, "mi_free"));
  Resize* mi_realloc = Keep(dlsym(RTLD_DEFAULT, "mi_realloc"));
  Resize* mi_reallocf = Keep(dlsym(RTLD_DEFAULT, "mi_reallocf"));
  void* blocks[] = {freed(), moved(), not_moved(), freed_on_failure()};
  mi_free(blocks[0]);
  Keep(mi_realloc(blocks[1], 4 * MIB));
  MUST(mi_realloc(blocks[2], SIZE_MAX / 2) == NULL);
  MUST(mi_reallocf(blocks[3], SIZE_MAX / 2) == NULL);
  Truth("freed", 0, 0);
  Truth("moved", 0, 0);
  Truth("not_moved", kSize, 1);
  Truth("freed_on_failure", 0, 0);
  Ready();
}

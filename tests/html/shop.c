// A program whose page is known. With "many" it has 65,536 stacks, and with
// "leak" it grows steadily. Otherwise each line of input makes `decode` gain
// 8 MiB, and the first empties `render`.
#include <sys/mman.h>

#include "tests/programs/program.h"

SITE static void* fetch(size_t size) {
  return memset(Keep(malloc(size)), 1, size);
}

SITE static void decode(int mebibytes) {
  for (int i = 0; i < 16 * mebibytes; ++i) fetch(64 * KIB);
}

SITE static void* render(void) { return fetch(4 * MIB); }
SITE static void speck(void) { Keep(malloc(100)); }
SITE static void churn(void) { free(fetch(30 * MIB)); }

SITE static void map_table(void) {
  void* table = mmap(NULL, 8 * MIB, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  MUST(table != MAP_FAILED);
  memset(table, 1, 2 * MIB);
}

// The build renames it.
SITE static void markup(void) { Keep(malloc(2 * MIB)); }

SITE static void* serve(void) {
  decode(12);
  return render();
}

typedef void Step(unsigned path, int depth);
static Step* steps[4];

// Each two bits of `path` choose the next of these.
#define STEP(name)                                  \
  SITE static void name(unsigned path, int depth) { \
    if (depth == 0) {                               \
      Keep(malloc(64));                             \
    } else {                                        \
      steps[path % 4](path / 4, depth - 1);         \
    }                                               \
  }
STEP(north)
STEP(east)
STEP(south)
STEP(west)

int main(int argc, char** argv) {
  if (argc > 1 && Is(argv[1], "many")) {
    memcpy(steps, (Step*[]){north, east, south, west}, sizeof steps);
    for (unsigned path = 0; path < 65536; ++path) north(path, 30);
    return Ready();
  }
  if (argc > 1 && Is(argv[1], "leak")) {
    for (int i = 0; i < 150; ++i) {
      usleep(20000);
      fetch(256 * KIB);
    }
    return Ready();
  }
  void* page = serve();
  markup();
  speck();
  churn();
  map_table();
  while (Ready()) {
    decode(8);
    free(page);
    page = NULL;
  }
  return 0;
}

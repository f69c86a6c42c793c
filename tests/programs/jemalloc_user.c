// Links jemalloc, and mixes its own calls with the standard ones.
#include <dlfcn.h>

#include "program.h"

void* mallocx(size_t size, int flags);
void* rallocx(void* block, size_t size, int flags);
size_t xallocx(void* block, size_t size, size_t extra, int flags);
void dallocx(void* block, int flags);
void sdallocx(void* block, size_t size, int flags);
int mallctl(const char* name, void* out, size_t* out_size, void* in,
            size_t in_size);

enum { kCount = 300, kSize = 100000 };
static void* blocks[5][kCount];

SITE static void from_malloc(void** list) {
  for (int i = 0; i < kCount; i++) list[i] = Keep(malloc(kSize));
}

SITE static void from_mallocx(void** list) {
  for (int i = 0; i < kCount; i++) list[i] = Keep(mallocx(kSize, 0));
}

SITE static void moved_by_rallocx(void** list) {
  for (int i = 0; i < kCount; i++) Keep(rallocx(list[i], 2 * kSize, 0));
}

SITE static void shrunk_by_xallocx(void* block) {
  MUST(xallocx(block, MIB, 0, 0) == MIB);
}

// Returns the arena, which alone has the blocks.
static unsigned FillArena(void) {
  enum { kNoThreadCache = 1 << 8, kArenaShift = 20 };
  unsigned arena;
  size_t size = sizeof arena;
  MUST(mallctl("arenas.create", &arena, &size, NULL, 0) == 0);
  for (int i = 0; i < kCount; i++) {
    Keep(mallocx(kSize, (int)(arena + 1) << kArenaShift | kNoThreadCache));
  }
  return arena;
}

SITE static void kept_arena(void) { FillArena(); }

SITE static void ended_arena(const char* how) {
  char name[40];
  snprintf(name, sizeof name, "arena.%u.%s", FillArena(), how);
  MUST(mallctl(name, NULL, NULL, NULL, 0) == 0);
}

int main(void) {
  for (int i = 0; i < 4; i++) from_malloc(blocks[i]);
  from_mallocx(blocks[4]);
  moved_by_rallocx(blocks[3]);
  shrunk_by_xallocx(Keep(malloc(8 * MIB)));
  void (*looked_up)(void*, int) = dlsym(RTLD_DEFAULT, "dallocx");
  for (int i = 0; i < kCount; i++) {
    dallocx(blocks[0][i], 0);
    sdallocx(blocks[1][i], kSize, 0);
    looked_up(blocks[2][i], 0);
    if (i % 2 == 0) free(blocks[4][i]);
  }
  kept_arena();
  ended_arena("reset");
  ended_arena("destroy");
  MUST(mallctl("arena.0.reset", NULL, NULL, NULL, 0) != 0);
  Truth("kept_arena", kCount * kSize, kCount);
  Truth("ended_arena", 0, 0);
  Truth("from_malloc", 0, 0);
  Truth("from_mallocx", kCount / 2 * kSize, kCount / 2);
  Truth("moved_by_rallocx", kCount * 2 * kSize, kCount);
  Truth("shrunk_by_xallocx", MIB, 1);
  Ready();
}

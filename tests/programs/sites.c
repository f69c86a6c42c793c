// Call sites that hold known amounts. With "large", also more than 4 GiB,
// untouched.
#include <pthread.h>

#include "program.h"

enum { kHandedOver = 40000 };
static void* handed_over[kHandedOver];

SITE static void tiny(void) {
  for (int i = 0; i < 1000000; i++) Keep(malloc(24));
  Truth("tiny", 24000000, 1000000);
}

SITE static void near_interval(void) {
  for (int i = 0; i < 100; i++) Keep(malloc(400 * KIB));
  Truth("near_interval", 400 * KIB * 100, 100);
}

SITE static void huge(void) {
  for (int i = 0; i < 3; i++) Keep(malloc(40 * MIB));
  Truth("huge", 120 * MIB, 3);
}

SITE static void mixed(void) {
  size_t bytes = 0;
  for (int i = 0; i < 50000; i++) {
    const size_t size = i % 10000 == 0 ? 3 * MIB
                        : i % 100 == 0 ? 30 * KIB
                                       : 16 + (size_t)i % 700;
    Keep(malloc(size));
    bytes += size;
  }
  Truth("mixed", bytes, 50000);
}

SITE static void* chain_start(void) { return malloc(16); }

SITE static void chain(void) {
  for (int i = 0; i < 1000; i++) {
    void* block = chain_start();
    for (size_t size = 32; size <= 128 * KIB; size *= 4) {
      block = Keep(realloc(block, size));
    }
    Keep(realloc(block, 30000));
  }
  Truth("chain", 30000000, 1000);
}

SITE static void survives_failed_realloc(void) {
  MUST(realloc(Keep(malloc(20 * MIB)), (size_t)1 << 60) == NULL);
  Truth("survives_failed_realloc", 20 * MIB, 1);
}

static void* FreeThreeQuarters(void* unused) {
  for (int i = 0; i < kHandedOver; i++) {
    if (i % 4 != 0) free(handed_over[i]);
  }
  return unused;
}

SITE static void freed_elsewhere(void) {
  for (int i = 0; i < kHandedOver; i++) handed_over[i] = Keep(malloc(2000));
  Truth("freed_elsewhere", 2000 * (kHandedOver / 4), kHandedOver / 4);
}

SITE static void frees_all(void) {
  for (int i = 0; i < 20000; i++) free(Keep(malloc(10000)));
  Truth("frees_all", 0, 0);
}

SITE static void past_4_gib(void) {
  Keep(malloc(4200 * MIB));
  for (int i = 0; i < 100; i++) Keep(malloc(10 * MIB));
  Truth("past_4_gib", 5200 * MIB, 101);
}

int main(int argc, char** argv) {
  puts("start");  // So that no site holds stdout's buffer.
  tiny();
  near_interval();
  huge();
  mixed();
  chain();
  survives_failed_realloc();
  freed_elsewhere();
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, FreeThreeQuarters, NULL) == 0 &&
       pthread_join(thread, NULL) == 0);
  frees_all();
  if (argc > 1 && Is(argv[1], "large")) past_4_gib();
  Ready();
}

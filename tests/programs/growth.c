// Holds memory that changes over time in the way that its argument names, until
// it is sent a line. Then it prints the truth.

#include <poll.h>
#include <time.h>

#include "program.h"

enum { kBlock = 4096, kCacheBlocks = 100 * 256 };
static void* cache[kCacheBlocks];
static size_t leaked;

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// One function allocates for everyone, as in many programs.
SITE static void* make_block(size_t size) { return Keep(malloc(size)); }

SITE static void table(size_t bytes) {
  for (size_t i = 0; i < bytes / kBlock; i++) make_block(kBlock);
}

SITE static void remember(size_t index) {
  free(cache[index % kCacheBlocks]);
  cache[index % kCacheBlocks] = make_block(kBlock);
}

SITE static void leak(size_t size) {
  make_block(size);
  leaked += size;
}

SITE static void churn(size_t size) { free(make_block(size)); }

SITE static void append(size_t size) {
  static void* buffer;
  buffer = Keep(realloc(buffer, leaked += size));
}

SITE static void spike(void) {
  for (size_t i = 0; i < kCacheBlocks; i++) cache[i] = make_block(kBlock);
  for (size_t i = 0; i < kCacheBlocks; i++) free(cache[i]);
}

// At 20 MiB a second beside a table, and a cache that turns over each second.
static void Serve(void (*grow)(size_t)) {
  table(200 * MIB);
  puts("ready");
  fflush(stdout);
  const double start = Now();
  struct pollfd input = {STDIN_FILENO, POLLIN, 0};
  for (size_t remembered = 0; poll(&input, 1, 10) <= 0;) {
    const double seconds = Now() - start;
    while ((double)remembered < seconds * kCacheBlocks) remember(remembered++);
    while (grow != NULL && (double)leaked < seconds * 20 * MIB) grow(kBlock);
  }
}

static void Churn(size_t size) {
  const size_t rounds = 3000000;
  for (size_t i = 0; i < rounds; i++) {
    churn(size);
    if (i % (rounds / (60 * MIB / size)) == 0) leak(size);
  }
  Truth("churn", rounds * size, rounds);
}

// 20 MiB from the very call that has just churned.
SITE static void burst(void) {
  for (volatile size_t i = 0; i < 2000080; i++) {
    void* block = make_block(256 * KIB);
    if (i < 2000000) free(block);
  }
}

int main(int argc, char** argv) {
  MUST(argc > 1);
  if (Is(argv[1], "spike")) {
    table(8 * MIB);
    spike();
    leak(4 * MIB);
  } else if (Is(argv[1], "burst")) {
    burst();
  } else if (Is(argv[1], "churn")) {
    Churn(128 * KIB - 64);
  } else {
    Serve(Is(argv[1], "leak") ? leak : Is(argv[1], "append") ? append : NULL);
  }
  Truth("leak", leaked, 0);
  while (Ready()) {
  }
}

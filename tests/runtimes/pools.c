// Uses pools through heldmem.h: pools SCENE SOURCE CHUNK_KIB. SOURCE is where a
// pool gets its chunks: malloc, mmap, or early for all at once from malloc.
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "heldmem.h"
#include "tests/programs/program.h"

enum { kBlock = 200, kMostChunks = 32768 };

typedef struct {
  char* chunks[kMostChunks];
  size_t made, used, offset;
} Pool;

static const char* source;
static size_t chunk_size;

SITE static void add_chunk(Pool* pool) {
  pool->chunks[pool->made++] =
      Keep(Is(source, "mmap") ? mmap(NULL, chunk_size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                              : malloc(chunk_size));
}

static void* Take(Pool* pool) {
  if (pool->used == 0 || pool->offset + kBlock > chunk_size) {
    if (pool->used++ == pool->made) add_chunk(pool);
    pool->offset = 0;
  }
  void* block = memset(pool->chunks[pool->used - 1] + pool->offset, 1, kBlock);
  pool->offset += kBlock;
  heldmem_pool_alloc(pool, block, kBlock);
  return block;
}

static void Reset(Pool* pool) {
  heldmem_pool_release(pool);
  pool->used = 0;
}

SITE static void keep_session(Pool* pool) { Keep(Take(pool)); }
SITE static void parse_request(Pool* pool) { Keep(Take(pool)); }
SITE static void give_back(Pool* pool) {
  heldmem_pool_free(Take(pool));
  pool->offset -= kBlock;
}

static Pool lasting, brief;

static void Serve(int sessions) {
  for (int i = 0; i < 2000; ++i) parse_request(&brief);
  Reset(&brief);
  for (int i = 0; i < sessions; ++i) {
    give_back(&lasting);
    keep_session(&lasting);
  }
}

static void* Work(void* unused) {
  Pool* pool = Keep(calloc(1, sizeof(Pool)));
  for (int round = 0; round < 300; ++round) {
    for (int i = 0; i < 100; ++i) parse_request(pool);
    Reset(pool);
  }
  return unused;
}

static void Turmoil(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) {
    MUST(pthread_create(&threads[i], NULL, Work, NULL) == 0);
  }
  for (int i = 0; i < 20; ++i) {
    keep_session(&lasting);
    const pid_t child = fork();
    if (child == 0) {
      Serve(10);
      Reset(&lasting);
      _exit(0);
    }
    int status = 1;
    MUST(waitpid(child, &status, 0) == child && status == 0);
  }
  for (int i = 0; i < 3; ++i) MUST(pthread_join(threads[i], NULL) == 0);
}

int main(int count, char** words) {
  MUST(count == 4);
  const char* scene = words[1];
  source = words[2];
  chunk_size = strtoul(words[3], NULL, 10) * KIB;
  while (Is(source, "early") && lasting.made * chunk_size < 64 * MIB) {
    add_chunk(&lasting);
  }
  if (Is(scene, "turmoil")) {
    Turmoil();
    return 0;
  }
  const int takes_time = !Is(scene, "fill") && !Is(scene, "empty");
  for (int tick = 0; tick < 200; ++tick) {
    Serve(1500);
    // Its blocks go, and its chunks are never used again.
    if (Is(scene, "abandon")) heldmem_pool_release(&lasting);
    if (takes_time) usleep(12000);
  }
  if (Is(scene, "empty")) Reset(&lasting);
  return 0;
}

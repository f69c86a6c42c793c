// Takes orders, a line each: NAME, or NAME and a size in MiB.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tests/programs/program.h"
#include "tests/programs/seccomp.h"

#define BLOCK (16 * KIB)

static void** chain;
// As libraries keep their allocator.
static void (*volatile release)(void*) = free;

SITE static void keep(size_t bytes) {
  for (size_t i = 0; i < bytes / BLOCK; ++i) {
    void** block = memset(Keep(malloc(BLOCK)), 1, BLOCK);
    *block = chain;
    chain = block;
  }
}

SITE static void lose(size_t bytes) {
  for (size_t i = 0; i < bytes / BLOCK; ++i) {
    memset(Keep(malloc(BLOCK)), 1, BLOCK);
  }
}

static void Drop(size_t bytes) {
  for (size_t i = 0; i < bytes / BLOCK; ++i) {
    void** block = chain;
    chain = *block;
    release(block);
  }
}

SITE static void renew(size_t bytes) {
  static void* ring[8192];
  static size_t next;
  for (size_t i = 0; i < bytes / BLOCK; ++i, next = (next + 1) % 8192) {
    free(ring[next]);
    ring[next] = memset(Keep(malloc(BLOCK)), 1, BLOCK);
  }
}

// Leaves one block in sixteen.
static void Thin(void) {
  for (void** kept = chain; kept != NULL; kept = *kept) {
    for (int i = 0; i < 15 && *kept != NULL; ++i) {
      void** block = *kept;
      *kept = *block;
      free(block);
    }
  }
}

SITE static void map(size_t bytes) {
  memset(mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
              -1, 0),
         1, bytes);
}

// Waits for ever for a lock, as a thread does that may hold another.
static void Deadlock(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  puts("ready");
  fflush(stdout);
  pthread_mutex_lock(&mutex);
}

int main(int count, char** words) {
  char line[100] = "";
  do {
    const char* order = strtok(line, " \n") ?: "";
    const size_t bytes = strtoul(strtok(NULL, " \n") ?: "0", NULL, 10) * MIB;
    if (Is(order, "keep")) keep(bytes);
    if (Is(order, "lose")) lose(bytes);
    if (Is(order, "renew")) renew(bytes);
    if (Is(order, "drop")) Drop(bytes);
    if (Is(order, "thin")) Thin();
    if (Is(order, "map")) map(bytes);
    if (Is(order, "deadlock")) Deadlock();
    if (Is(order, "confine")) Forbid(SYS_clone, SYS_clone, SECCOMP_RET_KILL, 0);
    if (Is(order, "restrict")) {
      Forbid(SYS_mount, SYS_reboot, SECCOMP_RET_KILL, 0);
    }
    if (Is(order, "open") && count > 1) {
      void* (*make)(size_t) =
          dlsym(Keep(dlopen(words[1], RTLD_LAZY)), "plugin_make");
      make(bytes);
    }
    puts("ready");
    fflush(stdout);
  } while (fgets(line, sizeof line, stdin) != NULL);
  return 0;
}

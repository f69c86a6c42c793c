// Holds the threads, files and children that its argument names.

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

#include "program.h"

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int MakeMemfd(size_t size) {
  enum { kMemfdCreate = 319 };
  const int file = (int)syscall(kMemfdCreate, "resource", 0);
  MUST(file >= 0 && fallocate(file, 0, 0, (off_t)size) == 0);
  return file;
}

static pthread_barrier_t started;

static void* Park(void* unused) {
  pthread_barrier_wait(&started);
  pthread_barrier_wait(&started);
  return unused;
}

static void Known(void) {
  MUST(pthread_barrier_init(&started, NULL, 4) == 0);
  for (int i = 0; i < 3; i++) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, Park, NULL) == 0);
  }
  pthread_barrier_wait(&started);
  MakeMemfd(3 * MIB);
  close(MakeMemfd(5 * MIB));
  MakeMemfd(4 * MIB);
  for (int i = 0; i < 3; i++) usleep(250000);
}

static void LeaveZombie(void) {
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork)
  if (vfork() == 0) _exit(0);
}

static void Duplicate(void) {
  const int file = MakeMemfd(128 * KIB);
  MUST(fcntl(file, F_DUPFD, 100) >= 0 && close(file) == 0);
}

// By the clock, so that a busy machine does not change the shape.
static void Repeat(void (*step)(void)) {
  const double start = Now();
  for (int done = 0; done < 160; usleep(10000)) {
    for (; done < 160 && done < (Now() - start) * 40; done++) step();
  }
}

enum { kPerStep = 8000 / 160 };

SITE static void stash(void) {
  for (int i = 0; i < kPerStep; i++) MakeMemfd(8 * KIB);
}

SITE static void stash_and_move(void) {
  for (int i = 0; i < kPerStep; i++) {
    const int file = MakeMemfd(8 * KIB);
    MUST(dup(file) >= 0 && close(file) == 0);
  }
}

// It ends just past 80% of 256 MiB.
static void StashNearLimit(void (*step)(void)) {
  MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){9000, 9000}) == 0);
  memset(Keep(malloc(190 * MIB)), 1, 190 * MIB);
  Repeat(step);
  for (int i = 0; i < 24; i++) memset(Keep(malloc(MIB)), 1, MIB);
  for (int i = 0; i < 3; i++) usleep(100000);
}

// It waits in a way that no hook sees. The table keeps the mapping a small
// part.
static void TouchSilently(void) {
  memset(Keep(malloc(64 * MIB)), 1, 64 * MIB);
  char* space = mmap(NULL, 1024 * MIB, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  MUST(space != MAP_FAILED);
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  for (size_t i = 0; i < 12; i++) {
    const struct timespec next = {time(NULL) + (i % 4 == 0), 0};
    pthread_cond_timedwait(&never, &lock, &next);
    memset(space + i * MIB, 1, MIB);
  }
  const struct timespec last = {time(NULL) + 2, 0};
  pthread_cond_timedwait(&never, &lock, &last);
}

int main(int argc, char** argv) {
  MUST(argc > 1);
  if (Is(argv[1], "vforked")) {
    Repeat(LeaveZombie);
  } else if (Is(argv[1], "duplicated")) {
    Repeat(Duplicate);
  } else if (Is(argv[1], "stash") || Is(argv[1], "stash_and_move")) {
    StashNearLimit(Is(argv[1], "stash") ? stash : stash_and_move);
  } else if (Is(argv[1], "silent")) {
    TouchSilently();
  } else {
    Known();
  }
  if (Is(argv[1], "forked")) {
    if (fork() != 0) pause();
    printf("child %d\n", getpid());
  }
  while (Ready()) {
  }
}

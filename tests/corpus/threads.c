// Threads and child processes.

#include <alloca.h>
#include <pthread.h>
#include <sys/wait.h>

#include "tests/corpus/scene.h"

// Each thread is told how much of its stack to use.
SITE static void* Work(void* depth) {
  Touch(alloca((size_t)depth), (size_t)depth);
  return NULL;
}

static void* WorkAndWait(void* depth) {
  Work(depth);
  for (;;) pause();
  return NULL;
}

static void* WorkSlowly(void* depth) {
  Work(depth);
  usleep(300000);
  return NULL;
}

SITE static pthread_t spawn_worker(void* (*work)(void*), size_t depth) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, work, (void*)depth) == 0);
  return thread;
}

INCIDENT(threads_never_end, "leak/threads", .name = "spawn_worker") {
  load_table(100 * MIB);
  while (NextRequest(35)) spawn_worker(WorkAndWait, 128 * KIB);
}

// Each keeps the top of its stack, and two mappings.
INCIDENT(threads_never_joined, "leak/threads", .name = "spawn_worker") {
  load_table(30 * MIB);
  while (NextRequest(120)) spawn_worker(Work, 32 * KIB);
}

INCIDENT(deep_stacks, "outside_malloc/threads", .name = "spawn_worker") {
  load_table(10 * MIB);
  for (int i = 0; i < 56; i++) spawn_worker(WorkAndWait, MIB);
  Serve();
}

HEALTHY(fixed_pool) {
  load_table(30 * MIB);
  for (int i = 0; i < 64; i++) spawn_worker(WorkAndWait, 64 * KIB);
  Serve();
}

HEALTHY(pool_that_warms_up) {
  load_table(30 * MIB);
  while (WarmingUp() && NextRequest(35)) spawn_worker(WorkAndWait, 128 * KIB);
  Serve();
}

HEALTHY(joined_threads) {
  while (NextRequest(60)) {
    MUST(pthread_join(spawn_worker(Work, 32 * KIB), NULL) == 0);
  }
}

HEALTHY(detached_threads) {
  load_table(20 * MIB);
  while (NextRequest(60)) {
    MUST(pthread_detach(spawn_worker(WorkSlowly, 64 * KIB)) == 0);
  }
}

// A thread is joined only when its slot is needed, a second after it ended.
HEALTHY(threads_joined_late) {
  enum { kSlots = 60 };
  pthread_t threads[kSlots];
  for (size_t i = 0; NextRequest(60); i++) {
    if (i >= kSlots) MUST(pthread_join(threads[i % kSlots], NULL) == 0);
    threads[i % kSlots] = spawn_worker(Work, 32 * KIB);
  }
}

SITE static void run_script(void) {
  const pid_t child = fork();
  if (child == 0) _exit(0);
  MUST(child > 0);
}

static void Reap(void) {
  while (wait(NULL) > 0 || errno == EINTR) continue;
}

INCIDENT(children_never_reaped, "leak/zombies", .name = "run_script") {
  // Not every container has an init that would.
  atexit(Reap);
  while (NextRequest(40)) run_script();
}

HEALTHY(reaped_children) {
  while (NextRequest(20)) {
    run_script();
    Reap();
  }
}

HEALTHY(children_reaped_each_second) {
  atexit(Reap);
  for (size_t i = 0; NextRequest(20); i++) {
    if (i % 20 == 0) Reap();
    run_script();
  }
}

// A thread that has allocated costs little more than its stack.
#include "hazard.h"

enum { THREADS = 300 };
static pthread_barrier_t all;

static void* allocate(void* unused) {
  free(malloc(8 * MIB));
  pthread_barrier_wait(&all);
  pthread_barrier_wait(&all);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  MUST(pthread_barrier_init(&all, NULL, THREADS + 1) == 0);
  long before = resident_kib();
  for (int i = 0; i < THREADS; i++) threads[i] = start_thread(allocate, NULL);
  pthread_barrier_wait(&all);
  long each = (resident_kib() - before) / THREADS;
  CHECK(each < 16 + 2 * getpagesize() / 1024, "each thread costs %ld KiB",
        each);
  pthread_barrier_wait(&all);
  for (int i = 0; i < THREADS; i++) join_thread(threads[i]);
}

// A fork handler waits for a lock whose holder is allocating.
#include "hazard.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void take(void) { pthread_mutex_lock(&lock); }
static void give(void) { pthread_mutex_unlock(&lock); }

// Registered first, so it runs after every other prepare handler.
static void register_handlers(void) {
  MUST(pthread_atfork(take, give, give) == 0);
}
PREINIT(register_handlers);

static void* allocate_under_lock(void* unused) {
  while (!__atomic_load_n(&load_stopped, __ATOMIC_RELAXED)) {
    take();
    churn(64);
    give();
    usleep(50);
  }
  return unused;
}

int main(void) {
  pthread_t thread = start_thread(allocate_under_lock, NULL);
  for (double end = now() + STORM_SECONDS / 2; now() < end;) {
    pid_t child = must_fork();
    if (child == 0) _exit(0);
    expect_clean_exit(child, "the child");
  }
  __atomic_store_n(&load_stopped, true, __ATOMIC_RELAXED);
  join_thread(thread);
}

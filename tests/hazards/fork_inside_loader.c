// Children allocate on new stacks although another thread held the loader's
// lock at the fork.
#include <link.h>

#include "hazard.h"

static pthread_barrier_t inside;

static int hold_lock(struct dl_phdr_info* info, size_t size, void* unused) {
  pthread_barrier_wait(&inside);
  pthread_barrier_wait(&inside);
  return 1;
}

static void* iterate(void* unused) {
  dl_iterate_phdr(hold_lock, NULL);
  return unused;
}

int main(void) {
  MUST(pthread_barrier_init(&inside, NULL, 2) == 0);
  pthread_t thread = start_thread(iterate, NULL);
  pthread_barrier_wait(&inside);
  pid_t child = must_fork();
  if (child == 0) {
    churn(2000);
    _exit(0);
  }
  expect_clean_exit(child, "the child");
  pthread_barrier_wait(&inside);
  join_thread(thread);
}

// After the main thread is cancelled, exit handlers run on the program's last
// thread.
#include "hazard.h"

static pthread_t main_thread;
static pid_t last_thread;

static void check_thread(void) {
  CHECK(gettid() == last_thread || gettid() == getpid(),
        "exit handlers ran on a foreign thread");
}

static void* cancel_main(void* unused) {
  last_thread = gettid();
  MUST(pthread_cancel(main_thread) == 0);
  join_thread(main_thread);
  churn(2000);
  return unused;
}

int main(void) {
  main_thread = pthread_self();
  atexit(check_thread);
  start_thread(cancel_main, NULL);
  for (;;) pause();
}

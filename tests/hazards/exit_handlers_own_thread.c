// After main's pthread_exit, exit handlers run on the program's thread with its
// signal mask, and all thread keys were the program's to take.
#include "hazard.h"

static void check_thread(void) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  CHECK(gettid() == getpid() && !sigismember(&mask, SIGTERM),
        "exit handlers ran on a foreign thread");
}

int main(void) {
  for (double end = now() + 0.5; now() < end;) churn(64);
  pthread_key_t key;
  for (int i = 0; i < PTHREAD_KEYS_MAX; i++) {
    CHECK(pthread_key_create(&key, NULL) == 0, "only %d keys", i);
  }
  atexit(check_thread);
  pthread_exit(NULL);
}

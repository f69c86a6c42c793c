// A timer that notifies on a thread does so once. libc uses signal 32 for it,
// and at no moment is that signal left to kill a process that caught it.
#include "hazard.h"

static int notifications;
static bool created;

static void notify(union sigval unused) {
  __atomic_add_fetch(&notifications, 1, __ATOMIC_RELAXED);
}

static bool would_kill(void) {
  uintptr_t action[4] = {};
  syscall(SYS_rt_sigaction, 32, NULL, action, 8);
  return action[0] == (uintptr_t)SIG_DFL;
}

static void* watch(void* unused) {
  while (!__atomic_load_n(&created, __ATOMIC_RELAXED)) MUST(!would_kill());
  MUST(!would_kill());
  return unused;
}

int main(void) {
  const bool is_caught = !would_kill();
  const pthread_t watcher = is_caught ? start_thread(watch, NULL) : 0;
  struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                           .sigev_notify_function = notify};
  timer_t timer;
  MUST(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  __atomic_store_n(&created, true, __ATOMIC_RELAXED);
  if (is_caught) join_thread(watcher);
  const struct itimerspec once = {.it_value.tv_nsec = 200 * 1000 * 1000};
  MUST(timer_settime(timer, 0, &once, NULL) == 0);
  while (__atomic_load_n(&notifications, __ATOMIC_RELAXED) == 0) churn(8);
  for (double end = now() + 0.1; now() < end;) churn(8);
  CHECK(notifications == 1, "%d notifications", notifications);
  MUST(waitpid(-1, NULL, WNOHANG | __WALL) == -1);
}

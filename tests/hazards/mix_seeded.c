// A seeded mix of fork, exec, threads, signals, dlopen and changes of rights,
// with snapshots in flight. Usage: mix_seeded [SEED [STEPS]]
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>

#include "tasks.h"

static unsigned seed;
static pthread_t worker;
static pid_t worker_id;
static bool has_worker, worker_loaded, worker_stopped;
static volatile sig_atomic_t handled;

static int choose(int count) { return rand_r(&seed) % count; }

static void take_steps(int steps);

static void on_signal(int number) {
  const int saved_errno = errno;
  handled = 1;
  MUST(setgid(getgid()) == 0 && poll(NULL, 0, 0) <= 0);
  errno = saved_errno;
}

static void load_library(void) {
  MUST(dlclose(open_library("libplugin.so", RTLD_NOW)) == 0);
}

static void* work(void* id) {
  *(pid_t*)id = gettid();
  load_library();
  __atomic_store_n(&worker_loaded, true, __ATOMIC_RELAXED);
  do {
    churn(200);
  } while (!__atomic_load_n(&worker_stopped, __ATOMIC_RELAXED));
  return NULL;
}

static void exec_self(int steps) {
  char seed_text[16], steps_text[16];
  snprintf(seed_text, sizeof seed_text, "%d", choose(1 << 30));
  snprintf(steps_text, sizeof steps_text, "%d", steps);
  execl(own_path(), own_path(), seed_text, steps_text, NULL);
  leave(EXIT_FAILURE, "exec: %s", strerror(errno));
}

static void run_child(int steps, bool raw) {
  const bool execs = choose(2) || has_worker;
  const pid_t child = raw ? raw_fork() : must_fork();
  if (child != 0) return expect_clean_exit(child, "a child");
  has_worker = false;
  // libc's state is not the child's own after a raw fork, nor is the loader's
  // if another thread was inside it.
  if (raw || execs) exec_self(steps);
  take_steps(steps);
  exit(0);
}

static void spawn_child(void) {
  char* const arguments[] = {(char*)own_path(), "0", "0", NULL};
  pid_t child;
  MUST(posix_spawn(&child, own_path(), NULL, NULL, arguments, environ) == 0);
  expect_clean_exit(child, "a spawned child");
}

static void toggle_worker(void) {
  has_worker = !has_worker;
  __atomic_store_n(&worker_stopped, !has_worker, __ATOMIC_RELAXED);
  if (has_worker) {
    worker_loaded = false;
    worker = start_thread(work, &worker_id);
    return;
  }
  join_thread(worker);
  // The kernel lists it a moment longer.
  while (syscall(SYS_tgkill, getpid(), worker_id, 0) == 0) sched_yield();
}

static void change_rights(void) {
  if (getuid() == 0) MUST(setegid(1 + choose(1000)) == 0);
  if (choose(8) == 0 && !has_worker) {
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  }
  if (getuid() == 0) {
    check_tasks_have_my_rights("a change of rights");
    MUST(setegid(0) == 0);
  }
}

static void be_alone(void) {
  if (has_worker) return;
  // Unsharing memory changes nothing, but only a lone thread may ask for it.
  MUST((choose(2) ? syscall(SYS_unshare, CLONE_VM) : unshare(CLONE_VM)) == 0);
}

static void take_steps(int steps) {
  while (steps-- > 0) {
    if (choose(2) == 0) start_snapshot();
    switch (choose(12)) {
      case 0:
        run_child(steps / 8, false);
        break;
      case 1:
        run_child(steps / 8, true);
        break;
      case 2:
        spawn_child();
        break;
      case 3:
        MUST(execl("/no/such/program", "none", NULL) == -1 && errno == ENOENT);
        break;
      case 4:
        toggle_worker();
        break;
      case 5:
        load_library();
        break;
      case 6:
        handled = 0;
        MUST(raise(SIGUSR1) == 0 && handled);
        break;
      case 7:
        change_rights();
        break;
      case 8:
        be_alone();
        break;
      case 9:
        usleep(choose(20000));
        break;
      case 10:
        free(malloc(300 * MIB));
        churn(500);
        break;
      default:
        toggle_worker();
        toggle_worker();
    }
  }
  // musl refuses to load a library once the program exits.
  while (has_worker && !__atomic_load_n(&worker_loaded, __ATOMIC_RELAXED)) {
    sched_yield();
  }
}

int main(int count, char** arguments) {
  seed = count > 1 ? strtoul(arguments[1], NULL, 10) : 1;
  MUST(signal(SIGUSR1, on_signal) != SIG_ERR);
  take_steps(count > 2 ? (int)strtol(arguments[2], NULL, 10) : 48);
}

// A master that loads a table of 64 MiB and forks workers. Arguments: what they
// do, how many there are, and after how many seconds it is ready. They go on.

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/programs/program.h"

enum { kRows = 16384, kRowBytes = 4080, kTicksPerSecond = 50 };

static char* rows[kRows];

// No function, which would be the site.
#define TOUCHED(size) memset(Keep(malloc(size)), 1, size)

SITE static void load_prices(void) {
  for (int i = 0; i < kRows; ++i) rows[i] = TOUCHED(kRowBytes);
}

SITE static void open_cache(void) { TOUCHED(8 * MIB); }

SITE static void log_order(int count) {
  for (int i = 0; i < count; ++i) TOUCHED(4 * KIB);
}

static void Tick(void) { usleep(1000 * 1000 / kTicksPerSecond); }

// Nothing can answer until the child, which has this process's memory, goes on.
// NOLINTBEGIN(clang-analyzer-*,bugprone-unsafe-functions)
static void AwaitChildForEver(void) {
  if (vfork() != 0) return;
  while (1) pause();
}
// NOLINTEND(clang-analyzer-*,bugprone-unsafe-functions)

static void Work(const char* scene, int worker) {
  if (Is(scene, "caches")) open_cache();
  if (Is(scene, "stuck") && worker == 1) AwaitChildForEver();
  if (Is(scene, "writes")) {
    for (int i = 0; i < kRows; ++i) ++*rows[i];
  }
  while (Is(scene, "idle") || Is(scene, "piles")) pause();
  const int is_recycled = Is(scene, "recycled");
  for (int tick = 0; !is_recycled || tick < 3 * kTicksPerSecond; ++tick) {
    if (Is(scene, "one_leaks") && worker == 2) log_order(50);
    if (Is(scene, "all_leak") || is_recycled) log_order(20);
    if (Is(scene, "all_drip")) log_order(2);
    if (Is(scene, "runaway") && worker == 2) log_order(200);
    free(TOUCHED(KIB));
    Tick();
  }
  _exit(0);
}

static void StartWorker(const char* scene, int worker) {
  const pid_t pid = fork();
  MUST(pid >= 0);
  if (pid > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  Work(scene, worker);
}

int main(int count, char** arguments) {
  MUST(count == 4);
  const char* scene = arguments[1];
  const int workers = (int)strtol(arguments[2], NULL, 10);
  const long ready_tick = strtol(arguments[3], NULL, 10) * kTicksPerSecond;
  load_prices();
  for (int worker = 0; worker < workers; ++worker) StartWorker(scene, worker);
  for (long tick = 0;; ++tick, Tick()) {
    if (Is(scene, "piles") && tick % 5 == 0) StartWorker(scene, 0);
    for (int status; waitpid(-1, &status, WNOHANG) > 0;) {
      if (!Is(scene, "recycled")) return 1;
      StartWorker(scene, 0);
    }
    if (tick != ready_tick) continue;
    puts("ready");
    fflush(stdout);
  }
}

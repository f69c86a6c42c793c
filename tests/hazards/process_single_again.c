// A program whose threads have ended is single-threaded, also just after its
// own SIGUSR2.
#include <sys/stat.h>

#include "hazard.h"

static void ignore(int signal) {}

static int threads(void) {
  struct stat info;
  MUST(stat("/proc/self/task", &info) == 0);
  return (int)info.st_nlink - 2;
}

int main(void) {
  start_load();
  stop_load();
  for (double end = now() + PATIENCE_SECONDS; threads() > 1; usleep(1000)) {
    CHECK(now() < end, "a thread stayed");
  }
  MUST(signal(SIGUSR2, ignore) != SIG_ERR);
  for (int i = 0; i < 20; i++) {
    MUST(raise(SIGUSR2) == 0);
    CHECK(threads() == 1, "a thread outlived the signal");
  }
}

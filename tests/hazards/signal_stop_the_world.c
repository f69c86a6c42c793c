// As in a garbage collector, SIGUSR2 parks allocating threads thousands of
// times, quickly.
#include <semaphore.h>

#include "hazard.h"

static sem_t parked, resume;

static void park(int signal) {
  int saved = errno;
  sem_post(&parked);
  while (sem_wait(&resume) != 0) continue;
  sem_post(&parked);
  errno = saved;
}

int main(void) {
  MUST(sem_init(&parked, 0, 0) == 0 && sem_init(&resume, 0, 0) == 0 &&
       signal(SIGUSR2, park) != SIG_ERR);
  start_load();
  for (double end = now() + STORM_SECONDS; now() < end;) {
    for (size_t i = 0; i < COUNT(load_threads); i++) {
      MUST(pthread_kill(load_threads[i], SIGUSR2) == 0);
    }
    for (size_t i = 0; i < COUNT(load_threads); i++) {
      MUST(sem_wait(&parked) == 0);
    }
    for (size_t i = 0; i < COUNT(load_threads); i++) {
      MUST(sem_post(&resume) == 0);
    }
    for (size_t i = 0; i < COUNT(load_threads); i++) {
      MUST(sem_wait(&parked) == 0);
    }
  }
  stop_load();
}

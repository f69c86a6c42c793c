// A handler without SA_RESTART ends a blocked call, whenever its signal comes.
#include <semaphore.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "hazard.h"

enum { WAYS = 4, ROUNDS = 24 };

static volatile sig_atomic_t rings;

static void ring(int number) { rings++; }

static void be_interrupted(int way) {
  int pair[2], ends[2], missed = 0;
  char byte;
  sem_t zero;
  MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && pipe(ends) == 0 &&
       sem_init(&zero, 0, 0) == 0);
  if (must_fork() == 0) _exit(close(ends[1]) || read(ends[0], &byte, 1));
  MUST(sigaction(SIGALRM, &(struct sigaction){.sa_handler = ring}, NULL) == 0);
  for (int round = 0; round < ROUNDS; round++) {
    // It rings again, so that a missed one is no hang.
    const struct itimerval times = {{0, 200000}, {0, 10000 + 1100 * round}};
    rings = 0;
    MUST(setitimer(ITIMER_REAL, &times, NULL) == 0);
    const long result = way == 0   ? read(ends[0], &byte, 1)
                        : way == 1 ? recv(pair[0], &byte, 1, 0)
                        : way == 2 ? sem_wait(&zero)
                                   : wait(NULL);
    MUST(result == -1 && errno == EINTR && rings > 0);
    missed += rings > 1;
  }
  // On a busy machine one can ring before the call begins.
  CHECK(missed < 3, "call %d went on after %d signals", way, missed);
}

int main(void) { in_children(WAYS, be_interrupted, "a call"); }

// A program with one thread may fork in a handler that has interrupted malloc,
// free or fork, since glibc takes their locks only once it has had a second.
#include <sys/socket.h>
#include <sys/time.h>

#include "hazard.h"

static volatile sig_atomic_t handled;

static void fork_and_wait(void) {
  pid_t child = must_fork();
  if (child == 0) _exit(0);
  int status;
  MUST(waitpid(child, &status, 0) == child && status == 0);
}

static void on_alarm(int number) {
  int saved_errno = errno;
  fork_and_wait();
  errno = saved_errno;
  handled = true;
}

static void storm(int inside_fork) {
  // This is one of the things that turn a period's alarm into a thread.
  struct timeval timeout = {1, 0};
  MUST(setsockopt(socket(AF_UNIX, SOCK_STREAM, 0), SOL_SOCKET, SO_RCVTIMEO,
                  &timeout, sizeof timeout) == 0);
  struct sigaction action = {.sa_handler = on_alarm, .sa_flags = SA_RESTART};
  MUST(sigaction(SIGALRM, &action, NULL) == 0);
  for (int turn = 0; turn < 150; turn++) {
    handled = false;
    struct itimerval soon = {.it_value = {0, 20 + turn}};
    MUST(setitimer(ITIMER_REAL, &soon, NULL) == 0);
    while (!handled) inside_fork ? fork_and_wait() : churn(8);
  }
}

int main(void) { in_children(2, storm, "a fork in a handler"); }

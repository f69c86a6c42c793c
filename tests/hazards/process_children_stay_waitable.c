// Asking whether children have ended reaps none, and loses no status.
#include "hazard.h"

int main(void) {
  pid_t children[40];
  for (size_t i = 0; i < COUNT(children); i++) {
    MUST((children[i] = fork()) >= 0);
    if (children[i] == 0) _exit((int)i);
    siginfo_t info;
    while (waitid(P_PID, children[i], &info, WEXITED | WNOWAIT) != 0) {
      MUST(errno == EINTR);
    }
  }
  for (size_t i = 0; i < COUNT(children); i++) {
    int status;
    MUST(waitpid(children[i], &status, 0) == children[i]);
    MUST(WIFEXITED(status) && WEXITSTATUS(status) == (int)i);
  }
}

// A worker's wait on a socket that its parent gave a timeout is not cut short.
#include <sys/socket.h>
#include <sys/time.h>

#include "hazard.h"

static int pair[2];

static void wait_out(int unused) {
  char byte;
  MUST(read(pair[0], &byte, 1) == -1 && errno == EAGAIN);
}

int main(void) {
  struct timeval timeout = {0, 400000};
  MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 &&
       setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) ==
           0);
  in_children(1, wait_out, "a worker");
}

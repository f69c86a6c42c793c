// Memory that only the container's cgroup knows of, and its limit.

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "tests/corpus/scene.h"

struct Channel {
  int reader, writer;
};

SITE static struct Channel open_pipe(void) {
  int ends[2];
  MUST(pipe(ends) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 256 * KIB) > 0);
  WriteBytes(ends[1], 256 * KIB);
  return (struct Channel){ends[0], ends[1]};
}

// A connection to itself, with as much sent as its buffers take.
SITE static struct Channel open_connection(void) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr* name = (struct sockaddr*)&address;
  socklen_t length = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  MUST(bind(listener, name, length) == 0 && listen(listener, 1) == 0 &&
       getsockname(listener, name, &length) == 0);
  const int writer = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  const int buffer = 128 * KIB;
  MUST(setsockopt(writer, SOL_SOCKET, SO_SNDBUF, &buffer, sizeof buffer) == 0);
  MUST(connect(writer, name, length) == 0 || errno == EINPROGRESS);
  const int reader = (int)TEMP_FAILURE_RETRY(accept(listener, NULL, NULL));
  MUST(reader >= 0 && close(listener) == 0);
  static char reply[16 * KIB];
  while (write(writer, reply, sizeof reply) > 0) continue;
  return (struct Channel){reader, writer};
}

// Nobody reads them. With `closes`, only the newest are kept.
static void OpenChannels(struct Channel (*open_one)(void), bool closes) {
  enum { kSlots = 24 };
  struct Channel ring[kSlots];
  load_table(20 * MIB);
  for (size_t i = 0; NextRequest(22); i++) {
    struct Channel* slot = &ring[i % kSlots];
    if (closes && i >= kSlots) {
      MUST(close(slot->reader) == 0 && close(slot->writer) == 0);
    }
    *slot = open_one();
  }
}

INCIDENT(full_pipes, "leak/kernel", .may_name = "open_pipe",
         .needs = "limit=256") {
  OpenChannels(open_pipe, false);
}

INCIDENT(full_sockets, "leak/sockets", .may_name = "open_connection",
         .needs = "limit=256 sockets") {
  OpenChannels(open_connection, false);
}

HEALTHY(ring_of_pipes, .needs = "limit=256") { OpenChannels(open_pipe, true); }

HEALTHY(ring_of_sockets, .needs = "limit=256 sockets") {
  OpenChannels(open_connection, true);
}

INCIDENT(table_at_the_limit, "unknown/at_limit", .may_name = "load_table",
         .needs = "limit=128") {
  load_table(119 * MIB);
  Serve();
}

HEALTHY(table_at_half_the_limit, .needs = "limit=128") {
  load_table(60 * MIB);
  Serve();
}

// It reads on, since some kernels drop clean pages with memory to spare.
INCIDENT(cached_file, "page_cache/page_cache", .needs = "limit=128 disk") {
  const size_t parts = 240, part = 256 * KIB;
  const int file = TemporaryFile();
  MUST(ftruncate(file, (off_t)(parts * part)) == 0);
  char* buffer = Keep(malloc(part));
  for (size_t i = 0; NextRequest(150); i++) {
    MUST(pread(file, buffer, part, (off_t)(i % parts * part)) > 0);
  }
}

// The container's usage grows throughout, and yet nothing leaks.
INCIDENT(growing_log_file, "page_cache/page_cache", .needs = "limit=128 disk") {
  const int log = TemporaryFile();
  while (NextRequest(100)) WriteBytes(log, 72 * KIB);
}

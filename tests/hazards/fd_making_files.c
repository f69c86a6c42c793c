// The calls that make a file behave as without heldmem: the same descriptor,
// mode, flags and errors, in memory or not.
#include <sys/stat.h>

#include "hazard.h"

static void check_made(int descriptor, int expected, mode_t mode) {
  struct stat info;
  CHECK(descriptor == expected, "got descriptor %d for %d", descriptor,
        expected);
  MUST(fstat(descriptor, &info) == 0 && (info.st_mode & 0777) == mode);
  MUST(close(descriptor) == 0);
}

static void make_in(const char* folder) {
  char path[64];
  snprintf(path, sizeof path, "%s/heldmem-hazard-XXXXXX", folder);
  const int lowest = mkstemp(path);
  if (lowest < 0) SKIP_FOR_WANT_OF("a /dev/shm that can be written");
  check_made(lowest, lowest, 0600);
  MUST(open(path, O_CREAT | O_EXCL | O_RDWR, 0600) == -1 && errno == EEXIST);
  for (int i = 0; i < 200; i++) {
    MUST(unlink(path) == 0);
    MUST(open(path, O_RDONLY) == -1 && errno == ENOENT);
    errno = EDOM;
    check_made(i % 2 ? open(path, O_CREAT | O_WRONLY, 0640)
                     : openat(AT_FDCWD, path, O_CREAT | O_WRONLY, 0640),
               lowest, 0640);
    CHECK(errno == EDOM, "errno became %d", errno);
    MUST(unlink(path) == 0);
    check_made(creat(path, 0604), lowest, 0604);
    FILE* stream = fopen(path, "we");
    MUST(stream && fcntl(fileno(stream), F_GETFD) == FD_CLOEXEC);
    MUST(fclose(stream) == 0);
  }
  MUST(unlink(path) == 0);
  MUST(fopen("/nonexistent/file", "w") == NULL && errno == ENOENT);
}

int main(void) {
  umask(0);
  make_in(".");
  make_in("/dev/shm");
}

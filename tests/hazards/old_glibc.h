// What the hazards use and glibc 2.17, which they are built against, lacks.
#ifndef OLD_GLIBC_H
#define OLD_GLIBC_H

#include <sys/syscall.h>
#include <unistd.h>

#define gettid() ((pid_t)syscall(SYS_gettid))
#define memfd_create(name, flags) ((int)syscall(319, name, flags))

static inline void closefrom(int first) {
  for (long fd = sysconf(_SC_OPEN_MAX); fd >= first; fd--) close((int)fd);
}

#endif

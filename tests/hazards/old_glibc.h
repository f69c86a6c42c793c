// What the hazards use, and glibc 2.17 or musl lacks.
#ifndef OLD_GLIBC_H
#define OLD_GLIBC_H

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_memfd_create
#ifdef __aarch64__
#define SYS_memfd_create 279
#else
#define SYS_memfd_create 319
#endif
#endif

#define gettid() ((pid_t)syscall(SYS_gettid))
#define memfd_create(name, flags) ((int)syscall(SYS_memfd_create, name, flags))
#define raw_fork() ((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0))

#ifndef __GLIBC__
extern int __cxa_atexit(void*, void*, void*);
#define on_exit(function, argument) \
  __cxa_atexit((void*)(function), argument, NULL)
#endif

#define closefrom close_each_from
static inline void close_each_from(int first) {
  for (long fd = sysconf(_SC_OPEN_MAX); fd >= first; fd--) close((int)fd);
}

#endif

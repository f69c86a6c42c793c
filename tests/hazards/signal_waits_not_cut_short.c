// A program that gets no signal has no wait interrupted.
#include <aio.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

#include "hazard.h"

enum { MILLIS = 400, WAYS = 17 };

// Calls a function that not every libc has. If it is missing, `whole` holds.
#define NEWER(name, whole, ...)                             \
  (!(newer = (int (*)(uintptr_t, ...))dlsym(NULL, name)) || \
   ((result = newer(__VA_ARGS__)), errno == ENOSYS || (whole)))

static void wait_out(int way) {
  const struct timespec lapse = {0, MILLIS * 1000000L};
  struct timeval micros = {0, MILLIS * 1000L};
  struct timespec end;
  clock_gettime(CLOCK_REALTIME, &end);
  end.tv_sec++;
  struct epoll_event event;
  sigset_t none;
  sem_t zero;
  int pair[2], result, (*newer)(uintptr_t, ...);
  MUST(sigemptyset(&none) == 0 && sem_init(&zero, 0, 0) == 0 &&
       socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
#define WAY(whole) \
  if (way-- == 0) MUST(whole)
  WAY(sleep(1) == 0);
  WAY(usleep(MILLIS * 1000) == 0);
  WAY(nanosleep(&lapse, NULL) == 0);
  WAY(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL) == 0);
  WAY(poll(NULL, 0, MILLIS) == 0);
  WAY(ppoll(NULL, 0, &lapse, NULL) == 0);
  WAY(select(0, NULL, NULL, NULL, &micros) == 0);
  WAY(pselect(0, NULL, NULL, NULL, &lapse, NULL) == 0);
  WAY(epoll_wait(epoll_create1(0), &event, 1, MILLIS) == 0);
  WAY(sigtimedwait(&none, NULL, &lapse) == -1 && errno == EAGAIN);
  WAY(sem_timedwait(&zero, &end) == -1 && errno == ETIMEDOUT);
  WAY(syscall(SYS_nanosleep, &lapse, NULL) == 0);
  WAY(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &micros, sizeof micros) ==
          0 &&
      read(pair[0], &event, 1) == -1 && errno == EAGAIN);
  errno = 0;
  WAY(NEWER("thrd_sleep", result == 0, (uintptr_t)&lapse, NULL));
  WAY(NEWER("sem_clockwait", errno == ETIMEDOUT, (uintptr_t)&zero,
            CLOCK_REALTIME, &end));
  WAY(NEWER("epoll_pwait2", result == 0, epoll_create1(0), &event, 1, &lapse,
            NULL));
  struct aiocb input = {.aio_fildes = pair[0],
                        .aio_buf = &event,
                        .aio_nbytes = 1,
                        .aio_sigevent.sigev_notify = SIGEV_NONE};
  const struct aiocb* inputs[] = {&input};
  WAY(dlopen("librt.so.1", RTLD_NOW | RTLD_GLOBAL) &&
      NEWER("aio_read", result == 0, (uintptr_t)&input) &&
      NEWER("aio_suspend", result == -1 && errno == EAGAIN, (uintptr_t)inputs,
            1, &lapse));
}

int main(void) { in_children(WAYS, wait_out, "a wait"); }

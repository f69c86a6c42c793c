// Frees memory that only a trim gives back, once a period's timer has become a
// thread, and then waits in the way that its argument names. It exits with 1 if
// that wait is disturbed.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <termios.h>

#include "program.h"

enum { kBlocks = 2048, kLongerThanAnyBuffer = 4 * MIB };

static const struct timeval kSecond = {1, 0};
static char bytes[kLongerThanAnyBuffer];
static sigjmp_buf out_of_pause;

static void GiveTimeout(int socket) {
  MUST(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &kSecond, sizeof kSecond) ==
       0);
}

// Each stays between two small ones, so that free cannot return it.
static void StrandFreeMemory(void) {
  static void* blocks[kBlocks];
  for (int i = 0; i < kBlocks; i++) {
    blocks[i] = Keep(memset(Keep(malloc(32 * KIB)), 1, 32 * KIB));
    Keep(malloc(64));
  }
  for (int i = 0; i < kBlocks; i++) free(blocks[i]);
  MUST(write(STDOUT_FILENO, "ready\n", 6) == 6);
}

static void* Return(void* unused) { return unused; }

static void LeavePause(int number) { siglongjmp(out_of_pause, number); }

static int OpenTerminal(int* master) {
  *master = posix_openpt(O_RDWR | O_NOCTTY);
  MUST(*master >= 0 && unlockpt(*master) == 0);
  return open(ptsname(*master), O_RDWR | O_NOCTTY);
}

// After a second, has a child write or read `size` bytes.
static void InASecond(int writes, int descriptor, size_t size) {
  if (fork() != 0) return;
  sleep(1);
  _exit((writes ? write(descriptor, bytes, size)
                : recv(descriptor, bytes, size, MSG_WAITALL)) != (ssize_t)size);
}

// These go on unchanged after a signal, and never end.
static void WaitForEver(const char* way, const int pair[2]) {
  sem_t zero;
  int master;
  if (Is(way, "pipe") || Is(way, "worker")) {
    MUST(read(STDIN_FILENO, bytes, 1) == 0);
  }
  if (Is(way, "terminal")) MUST(read(OpenTerminal(&master), bytes, 1) == 0);
  if (Is(way, "socket")) MUST(recv(pair[0], bytes, 1, 0) == 0);
  if (Is(way, "semaphore")) MUST(!sem_init(&zero, 0, 0) && !sem_wait(&zero));
  if (Is(way, "poll") || Is(way, "other_user")) MUST(poll(NULL, 0, -1) == 0);
  if (Is(way, "child")) MUST(fork() == 0 ? pause() == 0 : wait(NULL) == 0);
  if (Is(way, "accept")) {
    const int server = socket(AF_UNIX, SOCK_STREAM, 0);
    const struct sockaddr any_name = {.sa_family = AF_UNIX};
    MUST(bind(server, &any_name, sizeof any_name.sa_family) == 0 &&
         listen(server, 1) == 0 && accept(server, NULL, NULL) == 0);
  }
  while (Is(way, "ticks")) MUST(usleep(1000) == 0);
  // Its waits have a timeout, so only an ordinary thread can trim.
  while (Is(way, "after_thread")) {
    GiveTimeout(pair[0]);
    MUST(read(pair[0], bytes, 1) == -1 && errno == EAGAIN);
  }
}

// A signal would change these. Each takes a second.
static void WaitOnce(const char* way, const int pair[2]) {
  if (Is(way, "timeout") || Is(way, "after_longjmp")) {
    GiveTimeout(pair[0]);
    MUST(read(pair[0], bytes, 1) == -1 && errno == EAGAIN);
  } else if (Is(way, "syscall")) {
    const struct timespec second = {1, 0};
    MUST(syscall(SYS_nanosleep, &second, NULL) == 0);
  } else if (Is(way, "long_write")) {
    InASecond(0, pair[1], sizeof bytes);
    MUST(write(pair[0], bytes, sizeof bytes) == sizeof bytes);
  } else if (Is(way, "raw_terminal")) {
    int master;
    const int terminal = OpenTerminal(&master);
    struct termios mode = {.c_cflag = CREAD | CS8, .c_cc[VMIN] = 2};
    MUST(tcsetattr(terminal, TCSANOW, &mode) == 0 &&
         write(master, bytes, 1) == 1);
    InASecond(1, master, 1);
    MUST(read(terminal, bytes, 2) == 2);
  } else {
    const int least = Is(way, "low_water") ? 2 : 1;
    MUST(setsockopt(pair[0], SOL_SOCKET, SO_RCVLOWAT, &least, sizeof least) ==
             0 &&
         write(pair[1], bytes, 1) == 1);
    InASecond(1, pair[1], 1);
    MUST(recv(pair[0], bytes, 2, Is(way, "wait_all") ? MSG_WAITALL : 0) == 2);
  }
}

static int IsTrimmed(void) {
  char text[64] = {0};
  MUST(read(open("/proc/self/statm", O_RDONLY), text, sizeof text - 1) > 0);
  return strtoul(strchr(text, ' '), NULL, 10) * getpagesize() < 32 * MIB;
}

static void ExpectNoTrimYet(int number) { MUST(number != 0 && !IsTrimmed()); }

// A signal that came during a trim before the wait would not end that wait.
static void WaitWhenTrimIsDue(void) {
  sigset_t mask, before;
  MUST(signal(SIGUSR1, ExpectNoTrimYet) != SIG_ERR && sigemptyset(&mask) == 0 &&
       sigaddset(&mask, SIGUSR1) == 0 &&
       sigprocmask(SIG_BLOCK, &mask, &before) == 0 && raise(SIGUSR1) == 0);
  const struct timespec second = {1, 0};
  MUST(syscall(SYS_nanosleep, &second, NULL) == 0);
  MUST(sigsuspend(&before) == -1 && errno == EINTR && IsTrimmed());
}

int main(int count, char** arguments) {
  MUST(count == 2);
  const char* way = arguments[1];
  int pair[2];
  MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  GiveTimeout(socket(AF_UNIX, SOCK_STREAM, 0));
  if (Is(way, "other_user")) MUST(setuid(65534) == 0);
  if (Is(way, "worker") && fork() != 0) MUST(wait(NULL) == 0);
  if (Is(way, "after_thread")) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, Return, NULL) == 0 &&
         pthread_join(thread, NULL) == 0);
  }
  if (Is(way, "after_longjmp") && sigsetjmp(out_of_pause, 1) == 0) {
    signal(SIGALRM, LeavePause);
    ualarm(20000, 0);
    pause();
  }
  StrandFreeMemory();
  WaitForEver(way, pair);
  Is(way, "due") ? WaitWhenTrimIsDue() : WaitOnce(way, pair);
  return 0;
}

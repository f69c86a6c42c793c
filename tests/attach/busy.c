// Does one kind of work until its input ends, and dies of any wrong result.
#include <dlfcn.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/programs/program.h"

static const char* plugin;
static atomic_int is_ending;

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// In vector registers and the x87 stack, with errno at rest.
SITE static void Compute(int rounds) {
  typedef double Four __attribute__((vector_size(32)));
  Four sum = {0, 0, 0, 0};
  long double wide = 0;
  errno = EDOM;
  for (int i = 0; i < rounds; ++i) {
    sum += (Four){1, 2, 3, 4};
    wide += 1;
    __asm__ volatile("" : : : "memory");
  }
  MUST(errno == EDOM && sum[0] == rounds && sum[3] == 4.0 * rounds &&
       wide == rounds);
}

SITE static void Allocate(void) {
  static __thread unsigned char* blocks[256];
  static __thread size_t sizes[256];
  static __thread unsigned seed = 1;
  for (int i = 0; i < 2000; ++i) {
    seed = seed * 1103515245 + 12345;
    const unsigned slot = seed >> 24;
    const size_t size = 1 + (seed >> 4) % (i % 500 == 0 ? 300 * KIB : 2 * KIB);
    unsigned char* block = blocks[slot];
    MUST(block == NULL || (block[0] == slot && block[sizes[slot] - 1] == slot));
    if (i % 4 != 0) free(block);
    block = i % 4 == 0   ? realloc(block, size)
            : i % 4 == 1 ? calloc(1, size)
            : i % 4 == 2 ? memalign(64, size)
                         : malloc(size);
    MUST(block != NULL && malloc_usable_size(block) >= size);
    block[0] = block[size - 1] = slot;
    blocks[slot] = block;
    sizes[slot] = size;
  }
}

SITE static void Open(void) {
  void* library = dlopen(plugin, RTLD_LAZY);
  MUST(library != NULL);
  void* (*make)(size_t) = dlsym(library, "plugin_make");
  free(Keep(make(200 * KIB)));
  MUST(dlsym(library, "missing") == NULL);
  Compute(2000);
  MUST(strstr(dlerror(), "missing") != NULL && dlclose(library) == 0);
}

SITE static void Fork(void) {
  const pid_t child = fork();
  MUST(child >= 0);
  if (child == 0) {
    Allocate();
    _exit(7);
  }
  int status = 0;
  MUST(waitpid(child, &status, 0) == child && WIFEXITED(status) &&
       WEXITSTATUS(status) == 7);
}

static void OnAlarm(int number) {
  const int saved = errno;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  MUST(sigismember(&mask, number) && !sigismember(&mask, SIGTERM));
  Compute(30000);
  errno = saved;
}

enum { kWaitKinds = 7 };

// No wait ends early, or with an error.
SITE static void Wait(intptr_t kind, int millis) {
  const int poller = epoll_create1(0);
  struct timespec nap = {millis / 1000, millis % 1000 * 1000000L}, now;
  struct epoll_event event;
  sigset_t set;
  sem_t never;
  const double start = Now();
  clock_gettime(CLOCK_REALTIME, &now);
  now.tv_nsec += nap.tv_nsec;
  const struct timespec end = {
      now.tv_sec + nap.tv_sec + now.tv_nsec / 1000000000,
      now.tv_nsec % 1000000000};
  sigemptyset(&set);
  sem_init(&never, 0, 0);
  if (kind == 0) MUST(nanosleep(&nap, NULL) == 0);
  if (kind == 1) MUST(poll(NULL, 0, millis) == 0);
  if (kind == 2) MUST(pselect(0, NULL, NULL, NULL, &nap, NULL) == 0);
  if (kind == 3) MUST(epoll_wait(poller, &event, 1, millis) == 0);
  if (kind == 4) MUST(sigtimedwait(&set, NULL, &nap) == -1 && errno == EAGAIN);
  if (kind == 5) MUST(sem_timedwait(&never, &end) == -1 && errno == ETIMEDOUT);
  if (kind == 6) {
    MUST(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &end, NULL) == 0);
  }
  MUST(Now() - start > millis / 1e3 - 0.001);
  close(poller);
}

static void Sleep(void) {
  static __thread int turn;
  const int kind = turn++ % kWaitKinds;
  // Any stop ends these two with EINTR, unless the tracer lives to mend that.
  if (getenv("ALLOWS_STOPS") == NULL || (kind != 3 && kind != 4)) {
    Wait(kind, 20);
  }
}

static void* WaitLong(void* kind) {
  Wait((intptr_t)kind, 2000);
  return NULL;
}

// One long wait of each kind, and then it ends.
static void Sleepers(void) {
  pthread_t threads[kWaitKinds];
  for (intptr_t i = 1; i < kWaitKinds; ++i) {
    MUST(pthread_create(&threads[i], NULL, WaitLong, (void*)i) == 0);
  }
  puts("ready");
  fflush(stdout);
  WaitLong(0);
  for (int i = 1; i < kWaitKinds; ++i) pthread_join(threads[i], NULL);
}

static void* Repeat(void* work) {
  while (!is_ending) {
    ((void (*)(void))work)();
    usleep(100);
  }
  return NULL;
}

static void* AwaitEnd(void* unused) {
  while (Ready()) continue;
  is_ending = 1;
  return unused;
}

// The main thread works too, so that heldmem borrows now one thread, now
// another.
static void Crowd(void) {
  void* const works[] = {Fork, Open, Sleep};
  pthread_t threads[4];
  for (int i = 0; i < 4; ++i) {
    MUST(pthread_create(&threads[i], NULL, i < 3 ? Repeat : AwaitEnd,
                        works[i % 3]) == 0);
  }
  Repeat(Allocate);
  for (int i = 0; i < 4; ++i) pthread_join(threads[i], NULL);
}

static void Poll(void) { Wait(3, 20); }

// They are woken if a signal comes while the main thread blocks it.
static void Pollers(void) {
  pthread_t threads[5];
  for (int i = 0; i < 5; ++i) {
    MUST(pthread_create(&threads[i], NULL, i < 4 ? Repeat : AwaitEnd, Poll) ==
         0);
  }
  Repeat(Allocate);
  for (int i = 0; i < 5; ++i) pthread_join(threads[i], NULL);
}

// At each line of input it prints the longest that it was held up, in
// microseconds.
static void MeasurePauses(void) {
  double longest = 0;
  puts("ready");
  fflush(stdout);
  for (double last = Now();;) {
    const int has_input = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1);
    const double now = Now();
    if (now - last > longest) longest = now - last;
    last = now;
    if (has_input != 1) continue;
    if (getchar() == EOF) return;
    printf("%.0f\n", longest * 1e6);
    fflush(stdout);
    longest = 0;
  }
}

static void Alone(const char* kind) {
  if (Is(kind, "signal")) {
    MUST(sigaction(
             SIGALRM,
             &(struct sigaction){.sa_handler = OnAlarm, .sa_flags = SA_RESTART},
             NULL) == 0);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  }
  void (*work)(void) = Is(kind, "dlopen")  ? Open
                       : Is(kind, "fork")  ? Fork
                       : Is(kind, "sleep") ? Sleep
                                           : Allocate;
  puts("ready");
  fflush(stdout);
  while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) != 1) {
    work();
    Compute(2000);
  }
}

int main(int count, char** words) {
  MUST(count == 3);
  plugin = words[2];
  if (Is(words[1], "crowd")) {
    Crowd();
  } else if (Is(words[1], "pollers")) {
    Pollers();
  } else if (Is(words[1], "sleepers")) {
    Sleepers();
  } else if (Is(words[1], "pauses")) {
    MeasurePauses();
  } else {
    Alone(words[1]);
  }
  return 0;
}

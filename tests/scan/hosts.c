// Programs that a scan must not disturb, or cannot judge.
// usage: hosts SCENE [MIB]

#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <time.h>

#include "tests/programs/program.h"
#include "tests/programs/seccomp.h"

typedef struct Node {
  struct Node* next;
  char text[];
} Node;

static Node* volatile replies;
static atomic_int signals, ending;

static double Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void Count(int number) { signals += number > 0; }

enum { kWaits = 10 };

// Each takes a second, however many scans come meanwhile.
static void* WaitAgainAndAgain(void* which) {
  const int poller = epoll_create1(0);
  sem_t never;
  sem_init(&never, 0, 0);
  sigset_t none;
  sigemptyset(&none);
  while (!ending) {
    struct timespec second = {1, 0}, deadline;
    struct timeval in_micros = {1, 0};
    struct epoll_event event;
    const double start = Now();
    clock_gettime(CLOCK_REALTIME, &deadline);
    ++deadline.tv_sec;
    errno = 0;
    switch ((intptr_t)which) {
      case 0:
        MUST(sleep(1) == 0);
        break;
      case 1:
        MUST(usleep(1000000) == 0);
        break;
      case 2:
        MUST(nanosleep(&second, &second) == 0);
        break;
      case 3:
        MUST(clock_nanosleep(CLOCK_MONOTONIC, 0, &second, NULL) == 0);
        break;
      case 4:
        MUST(clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &deadline, NULL) ==
             0);
        break;
      case 5:
        MUST(poll(NULL, 0, 1000) == 0);
        break;
      case 6:
        MUST(select(0, NULL, NULL, NULL, &in_micros) == 0);
        break;
      case 7:
        MUST(epoll_wait(poller, &event, 1, 1000) == 0);
        break;
      case 8:
        MUST(ppoll(NULL, 0, &second, &none) == 0);
        break;
      default:
        MUST(sem_timedwait(&never, &deadline) != 0 && errno == ETIMEDOUT);
        break;
    }
    MUST(errno != EINTR && Now() - start > 0.99);
    Truth("waits", 1, 1);
    fflush(stdout);
  }
  return NULL;
}

static void* WatchForChildren(void* unused) {
  for (; !ending; usleep(1000)) {
    MUST(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD);
  }
  return unused;
}

// The only pointer to the list is now in memory, and now in a register or in
// the middle of a realloc.
SITE static void* Juggle(void* unused) {
  static _Atomic(Node*) slots[4];
  Node* mine = NULL;
  for (unsigned turn = (unsigned)pthread_self() / 4096; !ending;
       turn = turn * 1103515245 + 12345) {
    Node* node = Keep(malloc(16 + (turn >> 8) % 3000));
    node->next = mine;
    mine = Keep(
        realloc(node, 16 + (turn >> 12) % (turn % 64 == 0 ? 400000 : 3000)));
    mine = atomic_exchange(&slots[(turn >> 20) % 4], mine);
    if ((turn >> 16) % 512 != 0) continue;
    while (mine != NULL) {
      node = mine->next;
      free(mine);
      mine = node;
    }
  }
  replies = mine;
  return unused;
}

static void* Nothing(void* unused) { return unused; }

static void* StartAndEnd(void* unused) {
  for (pthread_t thread; !ending; usleep(1000)) {
    MUST(pthread_create(&thread, NULL, Nothing, Keep(malloc(100))) == 0);
    void* block = NULL;
    MUST(pthread_join(thread, &block) == 0);
    free(block);
    const pid_t child = fork();
    if (child == 0) _exit(0);
    MUST(waitpid(child, NULL, 0) == child);
  }
  return unused;
}

SITE static void drop_reply(size_t size) {
  memset(Keep(malloc(size)), 1, size);
}

SITE static void remember_reply(size_t size) {
  Node* reply = memset(Keep(malloc(size)), 1, size);
  reply->next = replies;
  replies = reply;
}

static void* Rewrite(void* unused) {
  while (!ending) {
    for (Node* node = replies; node != NULL; node = node->next) {
      ++*(volatile char*)node->text;
    }
  }
  return unused;
}

static void* BlockEverySignal(void* unused) {
  const uint64_t all = UINT64_MAX;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
  ++signals;
  while (!ending) usleep(10000);
  return unused;
}

static pthread_t threads[16];
static size_t thread_count;

static void Start(void* (*body)(void*), intptr_t argument) {
  MUST(pthread_create(&threads[thread_count++], NULL, body, (void*)argument) ==
       0);
}

static void* Touched(size_t size, int flags) {
  return memset(
      mmap(NULL, size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0), 1,
      size);
}

static void Play(const char* scene, size_t size) {
  if (Is(scene, "waits")) {
    for (int i = 0; i < kWaits; ++i) Start(WaitAgainAndAgain, i);
    Start(WatchForChildren, 0);
    for (int number = 1; number < 32; ++number) signal(number, Count);
  } else if (Is(scene, "pause")) {
    signal(SIGUSR1, Count);
    puts("ready");
    fflush(stdout);
    MUST(pause() == -1 && errno == EINTR && signals-- == 1);
  } else if (Is(scene, "juggle")) {
    for (int i = 0; i < 3; ++i) Start(Juggle, 0);
    Start(StartAndEnd, 0);
  } else if (Is(scene, "trickle")) {
    for (int tick = 0; tick < 250; ++tick, usleep(10000)) {
      for (int i = 0; i < 60; ++i) drop_reply(4000);
      for (int i = 0; i < 40; ++i) remember_reply(4000);
    }
  } else if (Is(scene, "fill") || Is(scene, "rewrite")) {
    for (size_t i = 0; i < size / 256; ++i) {
      (i % 8 == 0 ? drop_reply : remember_reply)(248);
    }
    if (Is(scene, "rewrite")) Start(Rewrite, 0);
  } else if (Is(scene, "shared")) {
    Touched(size, MAP_SHARED);
  } else if (Is(scene, "unforked")) {
    MUST(madvise(Touched(size, MAP_PRIVATE), size, MADV_DONTFORK) == 0);
  } else if (Is(scene, "deaf")) {
    Start(BlockEverySignal, 0);
    while (signals == 0) usleep(1000);
    signals = 0;
  } else {
    MUST(Is(scene, "confined"));
    Forbid(SYS_rt_tgsigqueueinfo, SYS_mincore, SECCOMP_RET_KILL, 0);
  }
}

int main(int count, char** words) {
  MUST(count >= 2);
  Play(words[1], count > 2 ? strtoul(words[2], NULL, 10) * MIB : 0);
  while (Ready()) {
  }
  ending = 1;
  for (size_t i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  MUST(signals == 0);
  return 0;
}

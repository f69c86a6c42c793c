// Holds 16 MiB under `leak`. The arguments say what else it does, in order.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "program.h"
#include "seccomp.h"

static volatile sig_atomic_t handled;

SITE static void leak(void) { Keep(malloc(16 * MIB)); }
SITE static void child_leak(void) { Keep(malloc(32 * MIB)); }

// 2^depth distinct stacks, each with a block of its own.
SITE static void branch(int depth, size_t size) {
  if (depth == 0) {
    Keep(malloc(size));
  } else {
    branch(depth - 1, size);
    branch(depth - 1, size);
  }
}

static void Count(int number) { handled += number == SIGUSR2; }

static void End(int number) { _exit(number); }

static void* Idle(void* unused) {
  while (pause() != 0) continue;
  return unused;
}

static void* Spin(void* unused) {
  while (!unused) __asm__ volatile("");
  return unused;
}

static void* Allocate(void* unused) {
  for (size_t i = 0; !unused; i++) free(Keep(malloc(1 + i * 7919 % 100000)));
  return unused;
}

static void* Serve(void* unused) {
  while (Ready()) printf("handled %d\n", handled);
  exit(unused != NULL);
}

static pthread_t Start(void* (*body)(void*)) {
  pthread_t thread;
  MUST(pthread_create(&thread, NULL, body, NULL) == 0);
  return thread;
}

SITE static void leak_threads(void) {
  for (int i = 0; i < 400; i++) {
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, Idle, NULL) == 0);
    usleep(10000);
  }
}

static void Limit(int resource, rlim_t value) {
  MUST(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

// Counts every signal that reaches the program while it has them all blocked.
static void ServeWithSignalsBlocked(void) {
  sigset_t all;
  sigfillset(&all);
  MUST(sigprocmask(SIG_BLOCK, &all, NULL) == 0);
  const int signals = signalfd(-1, &all, SFD_NONBLOCK);
  struct signalfd_siginfo info;
  while (Ready()) printf("handled %d\n", read(signals, &info, sizeof info) > 0);
  exit(0);
}

static void Fork(void) {
  const pid_t child = fork();
  if (child == 0) {
    child_leak();
    printf("child %d\n", getpid());
    return;
  }
  int status;
  while (waitpid(child, &status, 0) != child) continue;
  exit(status != 0);
}

static void UseUpAddresses(void) {
  Limit(RLIMIT_AS, 256 * MIB);
  size_t blocks = 0;
  for (size_t size = MIB; size >= 16; size /= 4) {
    while (malloc(size) != NULL) blocks++;
  }
  printf("blocks %zu\n", blocks);
}

// Their rights alternate, so that the kernel cannot merge them.
static void MapPages(int count) {
  for (int i = 0; i < count; i++) {
    MUST(mmap(NULL, 1, i % 2 ? PROT_READ : PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  }
}

static int CountThreads(void) {
  struct stat tasks;
  MUST(stat("/proc/self/task", &tasks) == 0);
  return (int)tasks.st_nlink - 2;
}

static double Seconds(clockid_t clock) {
  struct timespec time;
  MUST(clock_gettime(clock, &time) == 0);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double SecondsOfOtherThreads(void) {
  return Seconds(CLOCK_PROCESS_CPUTIME_ID) - Seconds(CLOCK_THREAD_CPUTIME_ID);
}

// Until a snapshot is well under way.
static void AwaitWriter(void) {
  const double goal = SecondsOfOtherThreads() + 0.01;
  puts("ready");
  fflush(stdout);
  while (SecondsOfOtherThreads() < goal) usleep(1000);
}

int main(int argc, char** argv) {
  puts("start");
  fflush(stdout);
  leak();
  void* (*finally)(void*) = Serve;
  for (int i = 1; i < argc; i++) {
    const char* step = argv[i];
    if (Is(step, "idle")) finally = Idle;
    if (Is(step, "spin")) finally = Spin;
    if (Is(step, "allocate")) finally = Allocate;
    if (Is(step, "threads")) {
      for (int k = 0; k < 8; k++) Start(finally);
    }
    if (Is(step, "branches")) branch(atoi(argv[++i]), 100);
    if (Is(step, "mappings")) MapPages(atoi(argv[++i]));
    if (Is(step, "leak-more")) child_leak();
    if (Is(step, "leak-threads")) leak_threads();
    if (Is(step, "kill")) raise(SIGKILL);
    if (Is(step, "refuse-threads")) {
      Forbid(SYS_clone, SYS_clone, SECCOMP_RET_ERRNO | EAGAIN,
             /*all_threads=*/1);
    }
    if (Is(step, "handler")) signal(SIGUSR2, Count);
    if (Is(step, "ending-handler")) signal(SIGUSR2, End);
    if (Is(step, "ignore")) signal(SIGUSR2, SIG_IGN);
    if (Is(step, "blocked")) ServeWithSignalsBlocked();
    if (Is(step, "cancel")) pthread_cancel(Start(Idle));
    if (Is(step, "fork")) Fork();
    if (Is(step, "raise")) raise(SIGUSR2);
    if (Is(step, "ready")) Ready();
    if (Is(step, "become-nobody")) MUST(setuid(65534) == 0);
    if (Is(step, "await-writer")) AwaitWriter();
    if (Is(step, "count-threads")) printf("threads %d\n", CountThreads());
    if (Is(step, "stay-user")) MUST(setuid(getuid()) == 0);
    if (Is(step, "quit")) _exit(0);
    if (Is(step, "exit")) exit(0);
    if (Is(step, "exec")) execl(argv[0], argv[0], NULL);
    if (Is(step, "chdir")) MUST(chdir("/") == 0);
    if (Is(step, "chroot")) MUST(chroot(argv[++i]) == 0);
    if (Is(step, "small-files")) Limit(RLIMIT_FSIZE, 100);
    if (Is(step, "no-threads")) Limit(RLIMIT_NPROC, 0);
    if (Is(step, "no-descriptors-at-all")) Limit(RLIMIT_NOFILE, 0);
    if (Is(step, "no-addresses")) UseUpAddresses();
    if (Is(step, "no-descriptors")) {
      Limit(RLIMIT_NOFILE, 32);
      while (open("/dev/null", O_RDONLY) >= 0) continue;
    }
    if (Is(step, "reuse-stderr")) {
      MUST(dup2(open("data", O_WRONLY | O_CREAT, 0600), STDERR_FILENO) >= 0);
    }
    if (Is(step, "main-exits")) {
      Start(Serve);
      pthread_exit(NULL);
    }
  }
  if (finally != Serve) {
    puts("ready");
    fflush(stdout);
  }
  finally(NULL);
}

// Uses memory, and changes its own state, in the steps that its arguments name.
// A step is NAME or NAME=NUMBER, where a size is in MiB.
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "tests/programs/program.h"
#include "tests/programs/seccomp.h"

#define BLOCK (4 * KIB)
#define ANONYMOUS PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1

static __thread void** chain;
static char* reserved;

SITE static void leak(size_t mib) {
  for (size_t i = 0; i < mib * MIB / BLOCK; ++i) {
    void** block = memset(Keep(malloc(BLOCK)), 1, BLOCK);
    *block = chain;
    chain = block;
  }
}

// The same, under another name.
SITE static void spike(size_t mib) { leak(mib); }

static void release(size_t mib) {
  for (size_t i = 0; i < mib * MIB / BLOCK; ++i) {
    void** block = chain;
    chain = *block;
    free(block);
  }
}

static void* leak_forever(void* unused) {
  leak(1 << 20);
  return unused;
}

static void threads(size_t count) {
  pthread_t thread;
  while (count-- > 0) MUST(!pthread_create(&thread, 0, leak_forever, 0));
  MUST(!pthread_join(thread, 0));
}

SITE static void map(size_t mib) {
  while (mib-- > 0) memset(mmap(0, MIB, ANONYMOUS, 0), 1, MIB);
}

SITE static void gulp(size_t mib) {
  for (size_t i = 0; i < mib / 8; ++i) {
    memset(Keep(malloc(8 * MIB)), 1, 8 * MIB);
  }
}

// They make the survey of a snapshot slow.
static void regions(size_t count) {
  for (size_t i = 0; i < count; ++i) {
    MUST(mmap(0, BLOCK, i % 2 ? PROT_READ : PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
  }
}

SITE static void reserve(size_t mib) { reserved = Keep(malloc(mib * MIB)); }

static void reserve_by_syscall(size_t mib) {
  reserved = (char*)syscall(SYS_mmap, 0, mib * MIB, ANONYMOUS, 0L);
}

static void touch(size_t mib) {
  memset(reserved, 1, mib * MIB);
  reserved += mib * MIB;
}

static void touch_sparsely(size_t mib) {
  for (size_t at = 0; at < mib; at += 2) reserved[at * MIB] = 1;
}

static void hugetlb(size_t mib) {
  memset(mmap(0, mib * MIB, PROT_READ | PROT_WRITE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0),
         1, mib * MIB);
}

// Touches a new mapping, piece by piece, and gives each up with MADV_FREE.
SITE static void free_lazily(size_t mib) {
  const int kMadviseFree = 8;
  reserved = mmap(0, mib * MIB, ANONYMOUS, 0);
  for (char* piece = reserved; mib-- > 0; piece += MIB) {
    MUST(madvise(memset(piece, 1, MIB), MIB, kMadviseFree) == 0);
  }
}

// Allocates as it goes, which is when heldmem looks.
static void write_to(int file, size_t mib) {
  while (mib-- > 0) {
    char* buffer = memset(Keep(malloc(MIB)), 1, MIB);
    MUST(write(file, buffer, MIB) == MIB && fdatasync(file) == 0);
    free(buffer);
  }
}

static void cache(size_t mib) {
  write_to(open("cached", O_WRONLY | O_CREAT, 0600), mib);
}

static void tmpfs(size_t mib) {
  const int kMemfdCreate = 319;
  write_to((int)syscall(kMemfdCreate, "", 0), mib);
}

// The kernel remembers each name that it did not find, in 464 bytes.
static void dentries(size_t mib) {
  for (size_t i = 0; i < mib * MIB / 464; ++i) {
    char path[256];
    snprintf(path, sizeof path, "/sys/%0200zu", i);
    MUST(access(path, F_OK) != 0);
  }
}

// Leaves 64 KiB unread in the kernel, at 8 MiB a second, as a service that
// allocates for each request would.
static void send_unread(int file) {
  char* buffer = memset(Keep(malloc(64 * KIB)), 1, 64 * KIB);
  MUST(write(file, buffer, 64 * KIB) == 64 * KIB);
  free(buffer);
  usleep(8000);
}

static void pipes(size_t mib) {
  for (size_t i = 0; i < mib * 16; ++i) {
    int ends[2];
    MUST(pipe(ends) == 0);
    send_unread(ends[1]);
    close(ends[1]);
  }
}

// It never allocates, so only its waits give heldmem a look.
static void local_sockets(size_t mib) {
  static char buffer[64 * KIB];
  MUST(setrlimit(RLIMIT_NOFILE, &(struct rlimit){4096, 4096}) == 0);
  for (size_t i = 0; i < mib * 16; ++i) {
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
         write(ends[1], buffer, sizeof buffer) == sizeof buffer);
    close(ends[1]);
    usleep(2000);
  }
}

static void sockets(size_t mib) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr* any = (struct sockaddr*)&address;
  socklen_t size = sizeof address;
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  MUST(!bind(server, any, size) && !listen(server, 1) &&
       !getsockname(server, any, &size));
  for (size_t i = 0; i < mib * 4; ++i) {
    const int client = socket(AF_INET, SOCK_STREAM, 0);
    MUST(connect(client, any, size) == 0 && accept(server, NULL, NULL) >= 0);
    for (int piece = 0; piece < 4; ++piece) send_unread(client);
  }
}

static void unshare_cgroup(size_t unused) {
  const int kCloneNewCgroup = 0x2000000;
  MUST(((void)unused, unshare(kCloneNewCgroup)) == 0);
}

static void hover(size_t rounds) {
  while (rounds-- > 0) {
    free(memset(Keep(malloc(12 * MIB)), 1, 12 * MIB));
    leak(12);
    release(12);
    usleep(2000);
  }
}

static void* rest(void* millis) {
  usleep((size_t)millis * 1000);
  return NULL;
}

static void idle(size_t millis) { rest((void*)millis); }

static void idle_thread(size_t millis) {
  pthread_t thread;
  MUST(!pthread_create(&thread, 0, rest, (void*)millis));
}

static void ready(size_t unused) { (void)unused, Ready(); }
static void become(size_t user) { MUST(!setgid(user) && !setuid(user)); }
static void end_main(size_t unused) { (void)unused, pthread_exit(NULL); }
static void end_thread(size_t status) { syscall(SYS_exit, status); }

// Unsharing memory changes nothing, but only a lone thread may ask for it.
static void be_alone(size_t by_syscall) {
  MUST((by_syscall ? syscall(SYS_unshare, CLONE_VM) : unshare(CLONE_VM)) == 0);
}

// The child takes the remaining steps. The parent ends as it does.
static void go_on_in_child(size_t unused) {
  const pid_t child = ((void)unused, fork());
  int status = 0;
  if (child == 0) return;
  MUST(child > 0 && waitpid(child, &status, 0) == child);
  exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

// Forks workers that each take the remaining steps. Fails unless all of them
// end well.
static void workers(size_t count) {
  while (count-- > 0) {
    const pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) return;
  }
  for (int status; wait(&status) > 0;) MUST(status == 0);
  exit(0);
}

static void fill_slowly(size_t kib) {
  for (; kib >= 100; kib -= 100, usleep(5000)) {
    memset(Keep(malloc(100 * KIB)), 1, 100 * KIB);
  }
}

// From here on, opening a file or starting a thread kills the process.
static void sandbox(size_t all_threads) {
  const unsigned kKillProcess = 0x80000000;
  Forbid(SYS_openat, SYS_clone, kKillProcess, all_threads != 0);
}

static void forbid_threads(size_t unused) {
  Forbid(SYS_clone, SYS_clone, SECCOMP_RET_ERRNO | EAGAIN, (int)unused);
}

static void forbid_exec(size_t unused) {
  Forbid(SYS_execve, SYS_ptrace, SECCOMP_RET_KILL, (int)unused);
}

// Allocates from generated code, which only its perf map can name.
static void generated(size_t mib) {
  // push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret
  static const char kCode[] = "\x55\x48\x89\xe5\xff\xd6\x5d\xc3";
  void* code = memcpy(mmap(0, BLOCK, ANONYMOUS, 0), kCode, sizeof kCode);
  MUST(mprotect(code, BLOCK, PROT_READ | PROT_EXEC) == 0);
  char path[40];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* names = Keep(fopen(path, "w"));
  fprintf(names, "%zx 8 generated_code\n", (size_t)code);
  MUST(fclose(names) == 0);
  ((void (*)(size_t, void (*)(size_t)))code)(mib, leak);
}

#define STEP(name) {#name, name}

static const struct {
  const char* name;
  void (*take)(size_t);
} kSteps[] = {
    STEP(leak),
    STEP(spike),
    STEP(release),
    STEP(threads),
    STEP(map),
    STEP(gulp),
    STEP(regions),
    STEP(reserve),
    STEP(touch),
    STEP(free_lazily),
    STEP(touch_sparsely),
    STEP(hugetlb),
    STEP(dentries),
    STEP(pipes),
    STEP(local_sockets),
    STEP(sockets),
    STEP(unshare_cgroup),
    STEP(cache),
    STEP(tmpfs),
    STEP(hover),
    STEP(idle),
    STEP(ready),
    STEP(become),
    STEP(idle_thread),
    STEP(end_main),
    STEP(be_alone),
    STEP(end_thread),
    STEP(go_on_in_child),
    STEP(generated),
    STEP(workers),
    STEP(forbid_threads),
    STEP(forbid_exec),
    STEP(fill_slowly),
    STEP(sandbox),
    STEP(reserve_by_syscall),
};

int main(int count, char** arguments) {
  for (int i = 1; i < count; ++i) {
    char* number = arguments[i];
    const char* name = strsep(&number, "=");
    size_t step = 0;
    while (!Is(kSteps[step].name, name)) {
      MUST(++step < sizeof kSteps / sizeof *kSteps);
    }
    kSteps[step].take(number == NULL ? 0 : strtoul(number, NULL, 10));
  }
}

// Helpers shared by the hazard programs: checks, allocation load, threads and
// child processes.
#ifndef HAZARD_H
#define HAZARD_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "old_glibc.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define IMPOSSIBLE_SIZE ((size_t)1 << 62)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define STORM_SECONDS 0.6
#define PATIENCE_SECONDS 60  // Only a hang takes this long.
#define EXIT_SKIP 77

#define CHECK(condition, ...) \
  ((condition) ? (void)0 : leave(EXIT_FAILURE, __VA_ARGS__))
#define MUST(condition) \
  CHECK(condition, "line %d: %s (errno %d)", __LINE__, #condition, errno)
#define SKIP_FOR_WANT_OF(need) leave(EXIT_SKIP, need)

static int report_fd = STDERR_FILENO;

// Prints one line and ends the process without allocating or running exit
// handlers.
__attribute__((noreturn, format(printf, 2, 3))) static inline void leave(
    int status, const char* format, ...) {
  char line[256];
  va_list args;
  va_start(args, format);
  vsnprintf(line, sizeof line - 1, format, args);
  va_end(args);
  strcat(line, "\n");
  _exit(write(report_fd, line, strlen(line)) < 0 ? EXIT_FAILURE : status);
}

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static inline size_t page_size(void) { return (size_t)sysconf(_SC_PAGESIZE); }

static inline bool is_aligned(const void* block, size_t alignment) {
  return (uintptr_t)block % alignment == 0;
}

static inline bool is_filled(const void* block, int byte, size_t size) {
  const unsigned char* bytes = (const unsigned char*)block;
  return size == 0 || (bytes[0] == (unsigned char)byte &&
                       memcmp(bytes, bytes + 1, size - 1) == 0);
}

static inline void* filled_block(size_t size, int byte) {
  void* block = malloc(size);
  CHECK(block, "malloc(%zu) failed", size);
  return memset(block, byte, size);
}

static inline void check_and_free(void* block, size_t size, int byte) {
  CHECK(is_filled(block, byte, size),
        "a live block of %zu bytes was overwritten", size);
  free(block);
}

// Mostly small sizes, with enough large ones (7 KiB on average) to trip a
// sampler often.
static inline size_t random_size(void) {
  static __thread uint32_t state;
  if (state == 0) state = (uint32_t)gettid();
  state = state * 1664525u + 1013904223u;
  size_t limit = state >> 27 == 0  ? 384 * KIB
                 : state >> 27 < 4 ? 16 * KIB
                                   : 512;
  return 1 + (state >> 7) % limit;
}

// Allocates, grows, verifies and frees `count` blocks, with up to eight live at
// once.
__attribute__((noinline, unused)) static void churn(int count) {
  void* blocks[8];
  size_t used[8];
  for (; count > 0; count -= 8) {
    int batch = count < 8 ? count : 8;
    for (int i = 0; i < batch; i++) {
      size_t size = random_size();
      used[i] = size < 256 ? size : 256;
      blocks[i] = malloc(size);
      CHECK(blocks[i], "malloc(%zu) failed", size);
      memset(blocks[i], i + 1, used[i]);
    }
    MUST(blocks[0] = realloc(blocks[0], used[0] + random_size()));
    for (int i = 0; i < batch; i++) check_and_free(blocks[i], used[i], i + 1);
  }
}

static inline pthread_t start_thread(void* (*body)(void*), void* argument) {
  pthread_t thread;
  int error = pthread_create(&thread, NULL, body, argument);
  CHECK(error == 0, "pthread_create: %s", strerror(error));
  return thread;
}

static inline void* join_thread(pthread_t thread) {
  void* result;
  MUST(pthread_join(thread, &result) == 0);
  return result;
}

// Background threads that allocate without pause between start_load() and
// stop_load().
static pthread_t load_threads[2];
static bool load_stopped;

static inline void* run_load(void* unused) {
  while (!__atomic_load_n(&load_stopped, __ATOMIC_RELAXED)) churn(64);
  return unused;
}

static inline void start_load(void) {
  for (size_t i = 0; i < COUNT(load_threads); i++) {
    load_threads[i] = start_thread(run_load, NULL);
  }
}

static inline void stop_load(void) {
  __atomic_store_n(&load_stopped, true, __ATOMIC_RELAXED);
  for (size_t i = 0; i < COUNT(load_threads); i++) join_thread(load_threads[i]);
}

static inline pid_t must_fork(void) {
  pid_t child = fork();
  MUST(child >= 0);
  return child;
}

// Requires `child` to exit with status 0, and kills it if it hangs.
static inline void expect_clean_exit(pid_t child, const char* what) {
  int status;
  pid_t ended;
  double deadline = now() + PATIENCE_SECONDS;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    if (now() > deadline) {
      kill(child, SIGKILL);
      leave(EXIT_FAILURE, "%s hung", what);
    }
    usleep(200);
  }
  MUST(ended == child);
  CHECK(!WIFSIGNALED(status), "%s died of signal %d", what, WTERMSIG(status));
  CHECK(WEXITSTATUS(status) == 0, "%s exited with %d", what,
        WEXITSTATUS(status));
}

// Runs `body` with each number below `count`, in so many children at once.
static inline void in_children(int count, void (*body)(int), const char* what) {
  pid_t children[32];
  MUST(count <= (int)COUNT(children));
  for (int i = 0; i < count; i++) {
    children[i] = must_fork();
    if (children[i] == 0) {
      body(i);
      _exit(0);
    }
  }
  for (int i = 0; i < count; i++) expect_clean_exit(children[i], what);
}

// Counted page by page. The figure in statm lags by a batch for each CPU.
static inline long resident_kib(void) {
  long kib;
  FILE* rollup = fopen("/proc/self/smaps_rollup", "r");
  MUST(rollup && fscanf(rollup, "%*[^\n] Rss: %ld", &kib) == 1);
  fclose(rollup);
  return kib;
}

// Not /proc/self/exe, which is the loader when that is run as the program.
static inline const char* own_path(void) {
  MUST(program_invocation_name[0] == '/');
  return program_invocation_name;
}

// Loads a library from the directory that holds the program.
static inline void* open_library(const char* name, int flags) {
  char path[PATH_MAX];
  const char* self = own_path();
  snprintf(path, sizeof path, "%.*s/%s", (int)(strrchr(self, '/') - self), self,
           name);
  void* library = dlopen(path, flags);
  CHECK(library, "dlopen: %s", dlerror());
  return library;
}

static inline void* find_symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  CHECK(symbol, "dlsym: %s", dlerror());
  return symbol;
}

// Runs `function` before the constructors of every shared library, preloaded
// ones included.
#define PREINIT(function)                                        \
  __attribute__((section(".preinit_array"), used)) static void ( \
      *preinit_##function)(void) = function

#endif

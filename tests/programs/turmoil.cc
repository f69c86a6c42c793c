// Does one thing after another until its input has a line, then holds a known
// amount. Usage: turmoil ACTIVITY[,ACTIVITY...] PLUGIN
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "program.h"

static std::atomic<bool> stopped;
static const char* plugin;

extern "C" SITE void leak() { Keep(malloc(16 * MIB)); }

// Each value of `path` gives another stack.
extern "C" SITE void transient(unsigned path = 1) {
  if (path <= 1) {
    void* block = Keep(malloc(300 * KIB));
    free(Keep(realloc(block, 700 * KIB)));
  } else if (path % 2 == 0) {
    transient(path / 2);
    __asm__ volatile("nop");
  } else {
    transient(path / 2);
  }
}

static void Fork() {
  const pid_t child = fork();
  if (child == 0) {
    transient();
    raise(SIGUSR2);
    _exit(0);
  }
  int status = 0;
  while (waitpid(child, &status, 0) != child) MUST(errno == EINTR);
  MUST(status == 0);
}

static void Load() { MUST(dlclose(Keep(dlopen(plugin, RTLD_NOW))) == 0); }

static void Threads() {
  std::thread([] { transient(); }).join();
}

static void Throw() {
  try {
    transient();
    throw std::runtime_error(std::string(100000, 'x'));
  } catch (const std::runtime_error& error) {
    MUST(strlen(error.what()) == 100000);
  }
}

static void NewStacks() {
  static unsigned path = 1U << 24;
  transient(path++);
}

// The lowest free descriptor must be the program's to predict.
static void Descriptors() {
  static const int expected = open("/dev/null", O_RDONLY);
  close(expected);
  MUST(open("/dev/null", O_RDONLY) == expected);
}

// Takes every signal, with room for the kernel's frame and 1.5 KiB more.
static void* OnFullStack(void* /*unused*/) {
  static char* handler_frame;
  MUST(signal(SIGUSR1, [](int) {
         handler_frame = static_cast<char*>(__builtin_frame_address(0));
       }) != SIG_ERR);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  raise(SIGUSR1);
  transient();
  pthread_attr_t attributes;
  void* low = nullptr;
  size_t size = 0;
  MUST(pthread_getattr_np(pthread_self(), &attributes) == 0 &&
       pthread_attr_getstack(&attributes, &low, &size) == 0);
  Keep(alloca(handler_frame - static_cast<char*>(low) - 1536));
  while (!stopped) __asm__ volatile("");
  return nullptr;
}

static void FullStack() {
  pthread_attr_t attributes;
  pthread_t thread;
  MUST(pthread_attr_init(&attributes) == 0 &&
       pthread_attr_setstacksize(&attributes, 16 * KIB) == 0);
  MUST(pthread_create(&thread, &attributes, OnFullStack, nullptr) == 0 &&
       pthread_join(thread, nullptr) == 0);
}

int main(int argc, char** argv) {
  MUST(argc == 3);
  plugin = argv[2];
  leak();
  const bool full_stack = Is(argv[1], "stack");
  sigset_t usr2, before;
  sigemptyset(&usr2);
  if (full_stack) sigaddset(&usr2, SIGUSR2);
  pthread_sigmask(SIG_BLOCK, &usr2, &before);

  std::vector<std::thread> threads;
  for (const auto& [name, activity] : {std::pair("fork", Fork),
                                       {"load", Load},
                                       {"threads", Threads},
                                       {"throw", Throw},
                                       {"paths", NewStacks},
                                       {"descriptors", Descriptors},
                                       {"stack", FullStack}}) {
    if (strstr(argv[1], name) == nullptr) continue;
    threads.emplace_back([activity] {
      while (!stopped) activity();
    });
  }
  // At the end of the input it exits with the threads still at work.
  if (!Ready()) exit(0);
  stopped = true;
  for (std::thread& thread : threads) thread.join();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  Ready();
}

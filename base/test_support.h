// Puts code under test into the states that a host can put it in.

#ifndef HELDMEM_BASE_TEST_SUPPORT_H_
#define HELDMEM_BASE_TEST_SUPPORT_H_

#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <functional>
#include <utility>

#include "base/fork.h"
#include "gtest/gtest.h"

namespace heldmem {

// No memory can be mapped while this lives, so assert only afterwards.
class NoMemory {
 public:
  NoMemory() {
    getrlimit(RLIMIT_AS, &saved_);
    const rlimit nothing = {0, saved_.rlim_max};
    setrlimit(RLIMIT_AS, &nothing);
  }
  ~NoMemory() { setrlimit(RLIMIT_AS, &saved_); }
  NoMemory(const NoMemory&) = delete;
  NoMemory& operator=(const NoMemory&) = delete;

 private:
  rlimit saved_ = {};
};

// Makes `handler` the handler of SIGUSR1 while this lives.
class OnSignal {
 public:
  explicit OnSignal(std::function<void()> handler) {
    current = std::move(handler);
    struct sigaction action = {};
    action.sa_handler = [](int /*number*/) { current(); };
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR1, &action, &saved_);
  }
  ~OnSignal() { sigaction(SIGUSR1, &saved_, nullptr); }
  OnSignal(const OnSignal&) = delete;
  OnSignal& operator=(const OnSignal&) = delete;

 private:
  static inline std::function<void()> current;
  struct sigaction saved_ = {};
};

inline void WatchForksOnce() {
  [[maybe_unused]] static const bool kWatching = (WatchForks([] {}), true);
}

// Whether the assertions of `body` hold in a forked child.
inline bool PassesInChild(const std::function<void()>& body) {
  fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    body();
    fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_TEST_SUPPORT_H_

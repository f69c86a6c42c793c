// Keeps every signal handler off this thread while it lives, glibc's own
// included.

#ifndef HELDMEM_BASE_SIGNAL_BLOCK_H_
#define HELDMEM_BASE_SIGNAL_BLOCK_H_

#include <signal.h>

#include <atomic>
#include <cstdint>

#include "platform/syscall.h"

namespace heldmem {

// Cleared before a seccomp filter that could kill for rt_sigaction. It orders
// nothing.
inline std::atomic<bool> may_ask_about_signals = true;

// The bit of SIGCHLD if it has no handler; or 0. The kernel drops such a signal
// unless the child's parent blocks it. Then it wakes another thread, whose
// epoll_wait returns EINTR.
inline uint64_t UnhandledChildSignal() {
  cpu::KernelAction action = {};
  return may_ask_about_signals &&
                 Syscall(SYS_rt_sigaction, SIGCHLD, nullptr, &action,
                         sizeof action.mask) == 0 &&
                 reinterpret_cast<uintptr_t>(action.handler) <= 1
             ? uint64_t{1} << (SIGCHLD - 1)
             : 0;
}

class SignalBlock {
 public:
  SignalBlock() {
    const uint64_t blocked = ~UnhandledChildSignal();
    Syscall(SYS_rt_sigprocmask, SIG_BLOCK, &blocked, &saved_, sizeof blocked);
  }
  ~SignalBlock() {
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK, &saved_, nullptr, sizeof saved_);
  }
  SignalBlock(const SignalBlock&) = delete;
  SignalBlock& operator=(const SignalBlock&) = delete;

 private:
  uint64_t saved_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_SIGNAL_BLOCK_H_

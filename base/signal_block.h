// Blocks every signal in this thread while it lives, glibc's own included.

#ifndef HELDMEM_BASE_SIGNAL_BLOCK_H_
#define HELDMEM_BASE_SIGNAL_BLOCK_H_

#include <signal.h>

#include <cstdint>

#include "platform/syscall.h"

namespace heldmem {

class SignalBlock {
 public:
  SignalBlock() {
    const uint64_t all = ~uint64_t{0};
    Syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &saved_, sizeof all);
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

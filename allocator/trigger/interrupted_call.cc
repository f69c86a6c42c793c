#include "allocator/trigger/interrupted_call.h"

#include <linux/futex.h>
#include <signal.h>

#include <bit>
#include <cstring>

#include "allocator/scan/freeze.h"
#include "platform/syscall.h"
#include "schema/request.h"

namespace heldmem {
namespace {

// Whether the thread is about to run a handler that has none of `flags`.
bool HasPendingHandler(const ucontext_t& context, uint64_t flags) {
  uint64_t pending = 0;
  Syscall(SYS_rt_sigpending, &pending, sizeof pending);
  pending &= ~(MaskOf(context) | uint64_t{1} << (request::kRequestSignal - 1));
  for (; pending != 0; pending &= pending - 1) {
    cpu::KernelAction action = {};
    Syscall(SYS_rt_sigaction, std::countr_zero(pending) + 1, nullptr, &action,
            sizeof action.mask);
    if (reinterpret_cast<uintptr_t>(action.handler) > 1 &&
        (action.flags & flags) == 0) {
      return true;
    }
  }
  return false;
}

}  // namespace

constinit thread_local uintptr_t internal::stack_of_cut_wait = 0;

uint64_t MaskOf(const ucontext_t& context) {
  uint64_t mask = 0;
  memcpy(&mask, &context.uc_sigmask, sizeof mask);
  return mask;
}

bool NoteCutShort(const ucontext_t& context) {
  const cpu::InterruptedThread thread(context);
  if (!thread.call_was_cut_short || IsFreezingForbidden()) return false;
  internal::stack_of_cut_wait =
      HasPendingHandler(context, 0) ? 0 : thread.stack_in_use;
  return internal::stack_of_cut_wait != 0;
}

bool HeedsRestartFlag(int64_t number, uint64_t second_argument) {
  switch (number) {
    case SYS_futex: {
      const uint64_t command = second_argument & (FUTEX_PRIVATE_FLAG - 1);
      return command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET;
    }
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
    case SYS_ioctl:
    case SYS_openat:
    case SYS_flock:
    case SYS_fcntl:
    case SYS_splice:
    case SYS_tee:
    case SYS_sendfile:
    case SYS_wait4:
    case SYS_waitid:
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_mq_timedreceive:
    case SYS_mq_timedsend:
      return true;
    default:
      return false;
  }
}

void CancelRestartIfSignalled(ucontext_t& context) {
  if (IsFreezingForbidden()) return;
  const cpu::NextCall call(context);
  if (HeedsRestartFlag(call.number, call.second_argument) &&
      HasPendingHandler(context, SA_RESTART)) {
    cpu::CutShortNextCall(context);
  }
}

}  // namespace heldmem

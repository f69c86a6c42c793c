#include "allocator/trigger/idle_thread.h"

#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <termios.h>

#include <optional>
#include <utility>

#include "allocator/threads/own_threads.h"
#include "allocator/trigger/blocked_call.h"
#include "allocator/trigger/interrupted_call.h"
#include "allocator/trigger/older_waits.h"
#include "base/clock.h"
#include "base/side_stack.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// The job owns these while it runs.
int peeked_thread = 0;
std::optional<BlockedCall> peeked_call;

// The program could notice a descriptor that was opened in its own table.
constinit SideStack peek_stack(16 << 10);
constexpr Job kPeek = {.id = Job::kPeek,
                       .body =
                           [] {
                             peeked_call = ReadBlockedCall(peeked_thread);
                             return true;
                           },
                       .stack = peek_stack,
                       .descriptors = Job::kOwn,
                       .resumes = false};

std::optional<BlockedCall> PeekAt(int thread) {
  peeked_thread = thread;
  peeked_call.reset();
  StartJob(kPeek);
  AwaitJob(Job::kPeek, UINT32_MAX);
  return peeked_call;
}

template <typename Value>
bool ReadSocketOption(int socket, int option, Value* value) {
  socklen_t size = sizeof *value;
  return Syscall(SYS_getsockopt, socket, SOL_SOCKET, option, value, &size) == 0;
}

// Whether a read waits for its first byte only, and for as long as it takes. A
// signal would end any other, or start its time again.
bool HasPlainReads(int descriptor) {
  struct stat info = {};
  if (Syscall(SYS_fstat, descriptor, &info) != 0) return false;
  if (S_ISSOCK(info.st_mode)) {
    timeval timeout = {};
    int least = 0;
    return ReadSocketOption(descriptor, SO_RCVTIMEO, &timeout) &&
           ReadSocketOption(descriptor, SO_RCVLOWAT, &least) &&
           !timerisset(&timeout) && least <= 1;
  }
  if (S_ISCHR(info.st_mode)) {
    termios mode = {};
    return Syscall(SYS_ioctl, descriptor, TCGETS, &mode) == 0 &&
           ((mode.c_lflag & ICANON) != 0 || mode.c_cc[VMIN] == 1);
  }
  return S_ISFIFO(info.st_mode);
}

bool GoesOnUnchanged(const BlockedCall& call, bool is_hooked) {
  const auto& in = call.arguments;
  const auto descriptor = static_cast<int>(in[0]);
  // A longjmp out of a hooked wait leaves its mark behind.
  if (!HeedsRestartFlag(call.number, in[1])) return is_hooked;
  switch (call.number) {
    case SYS_futex:
      return is_hooked || in[3] == 0;
    case SYS_wait4:
    case SYS_waitid:
      return true;
    case SYS_read:
    case SYS_readv:
    case SYS_accept:
    case SYS_accept4:
      return HasPlainReads(descriptor);
    case SYS_recvfrom:
      return (in[3] & MSG_WAITALL) == 0 && HasPlainReads(descriptor);
    case SYS_recvmsg:
      return (in[2] & MSG_WAITALL) == 0 && HasPlainReads(descriptor);
    default:
      return false;
  }
}

}  // namespace

IdleThread IdleThread::This() {
  IdleThread thread;
  thread.id_ = ThreadId();
  thread.is_in_hooked_wait_ = &is_in_hooked_wait;
  return thread;
}

bool IdleThread::HasRun() {
  const uint64_t nanos = ThreadNanos(id_);
  return std::exchange(run_nanos_, nanos) != nanos || nanos == 0;
}

bool IdleThread::HasWaitedHarmlessly() {
  bool is_hooked = false;
  if (HasRun() || !ProbeAndRead(is_in_hooked_wait_, &is_hooked)) return false;
  const std::optional<BlockedCall> call = PeekAt(id_);
  return (call ? GoesOnUnchanged(*call, is_hooked) : is_hooked) && !HasRun();
}

}  // namespace heldmem

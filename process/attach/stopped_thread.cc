#include "process/attach/stopped_thread.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <future>

#include "util/clock.h"

namespace heldmem::process {
namespace {

// Newer than the headers that we build with.
constexpr auto kSeize = static_cast<__ptrace_request>(0x4206),
               kInterrupt = static_cast<__ptrace_request>(0x4207);
constexpr int kEventStop = 128;

// It is left waitable, so that a signal is still delivered if we die.
std::optional<siginfo_t> AwaitStop(pid_t id) {
  constexpr int64_t kPatienceMillis = 500;
  for (const int64_t deadline = NowMillis() + kPatienceMillis;
       NowMillis() < deadline; usleep(20)) {
    siginfo_t info = {};
    if (waitid(P_PID, id, &info,
               WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) {
      break;
    }
    if (info.si_pid != 0) return info;
  }
  return std::nullopt;
}

}  // namespace

StoppedThread::StoppedThread(pid_t id) : id_(id) {
  if (ptrace(kSeize, id, 0, 0) != 0) {
    error_ = errno;
    return;
  }
  ptrace(kInterrupt, id, 0, 0);
  const std::optional<siginfo_t> stop = AwaitStop(id);
  if (!stop || stop->si_code != CLD_TRAPPED) return;
  cpu::BorrowedThread::Registers registers = {};
  iovec all = {&registers, sizeof registers};
  if (stop->si_status >> 8 != kEventStop) signal_ = stop->si_status;
  if (stop->si_status != (kEventStop << 8 | SIGTRAP) ||
      ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &all) != 0) {
    return;
  }
  cpu::BorrowedThread state(registers);
  if (state.RestartIdleWait()) SetRegisters(state);
  state_ = state;
}

StoppedThread::~StoppedThread() {
  if (error_ == 0) ptrace(PTRACE_DETACH, id_, 0, signal_);
}

bool StoppedThread::SetRegisters(const cpu::BorrowedThread& state) const {
  cpu::BorrowedThread::Registers registers = state.registers();
  iovec all = {&registers, sizeof registers};
  return ptrace(PTRACE_SETREGSET, id_, NT_PRSTATUS, &all) == 0;
}

void AsTracer(const std::function<void()>& work) {
  std::async(std::launch::async, work).get();
}

}  // namespace heldmem::process

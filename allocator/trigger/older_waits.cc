#include "allocator/trigger/older_waits.h"

#include <time.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>
#include <span>

#include "allocator/trigger/blocked_call.h"
#include "base/clock.h"
#include "base/entries.h"
#include "base/file.h"
#include "base/pages.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "platform/libc.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

struct OlderWait {
  int thread;
  int64_t number;  // Of the call that goes on with it.
  uint64_t first_argument;
  uintptr_t sp, pc;
  // Where the kernel does not count its time down; or 0.
  uint64_t deadline_nanos;
};

constexpr size_t kMostOlderWaits = 4096;
OlderWait* older_waits = nullptr;
std::atomic<size_t> older_wait_count = 0;  // Storing it publishes them.

// How long it has waited already is unknown, so its time starts now.
std::optional<OlderWait> WithDeadline(OlderWait wait, uint64_t nanos) {
  // Only libc is known not to use an argument's register again.
  const link_map* caller = FindObject(wait.pc);
  if (caller == nullptr ||
      LoadedObject(*caller).FindSymbol(ThisLibc().symbol) == nullptr) {
    return std::nullopt;
  }
  wait.deadline_nanos = MonotonicNanos() + nanos;
  return wait;
}

void Repeat(const OlderWait& wait, ucontext_t& context) {
  if (wait.deadline_nanos != 0) {
    // Well after its deadline, this is a later call from the same place.
    const uint64_t now = MonotonicNanos();
    if (now > wait.deadline_nanos + kNanosPerSecond) return;
    const uint64_t nanos =
        wait.deadline_nanos - std::min(now, wait.deadline_nanos);
    // A stop restarts the call, even after it was listed anew.
    static constinit thread_local timespec rest = {};
    rest = {static_cast<time_t>(nanos / kNanosPerSecond),
            static_cast<int64_t>(nanos % kNanosPerSecond)};
    if (wait.number == SYS_rt_sigtimedwait) {
      cpu::SetCallArgument(context, 2, reinterpret_cast<uintptr_t>(&rest));
    } else {
      cpu::SetCallArgument(context, 3,
                           (nanos + kNanosPerMilli - 1) / kNanosPerMilli);
    }
  }
  cpu::RepeatCall(context, wait.number, wait.first_argument);
}

std::optional<OlderWait> OlderWaitOf(int thread, const BlockedCall& call) {
  const auto& in = call.arguments;
  OlderWait wait = {thread, call.number, in[0], call.sp, call.pc, 0};
  const auto as_call = [&](int64_t number) {
    wait.number = number;
    return wait;
  };
  switch (wait.number) {
    case SYS_clock_nanosleep:
      return static_cast<int>(in[1]) != 0 ? wait : as_call(SYS_restart_syscall);
    case SYS_nanosleep:
    case cpu::kSysPoll:
    case SYS_futex:
    case SYS_restart_syscall:
      return as_call(SYS_restart_syscall);
    case cpu::kSysEpollWait:
    case SYS_epoll_pwait:
      return static_cast<int>(in[3]) < 0
                 ? wait
                 : WithDeadline(wait,
                                static_cast<uint32_t>(in[3]) * kNanosPerMilli);
    case SYS_rt_sigtimedwait: {
      timespec whole = {};
      if (!ProbeAndRead(reinterpret_cast<timespec*>(in[2]), &whole) ||
          static_cast<uint64_t>(whole.tv_sec) > UINT32_MAX) {
        return wait;
      }
      return WithDeadline(wait, whole.tv_sec * kNanosPerSecond + whole.tv_nsec);
    }
    case cpu::kSysSelect:
    case cpu::kSysPause:
    case SYS_pselect6:
    case SYS_ppoll:
    case SYS_rt_sigsuspend:
    case SYS_msgrcv:
    case SYS_msgsnd:
    case SYS_semop:
      return wait;
    default:
      return std::nullopt;
  }
}

}  // namespace

constinit thread_local bool is_in_hooked_wait = false;

void ListOlderWaits(std::string_view own) {
  older_wait_count = 0;
  if (older_waits == nullptr) {
    older_waits =
        static_cast<OlderWait*>(MapPages(kMostOlderWaits * sizeof(OlderWait)));
  }
  if (older_waits == nullptr) return;
  size_t count = 0;
  const auto add = [&](int thread, const std::optional<BlockedCall>& call) {
    if (!call) return;
    const std::optional<OlderWait> wait = OlderWaitOf(thread, *call);
    if (wait && count < kMostOlderWaits) older_waits[count++] = *wait;
  };
  add(ThreadId(), ParseBlockedCall(own));
  const File folder = File::Open("/proc/self/task", O_RDONLY | O_DIRECTORY);
  ForEachEntry(folder, [&](const dirent64& entry) {
    const auto thread = static_cast<int>(LeadingNumber(entry.d_name));
    add(thread, ReadBlockedCall(thread));
  });
  older_wait_count = count;
}

void ResumeOlderWait(ucontext_t& context, bool may_go_on) {
  const std::span<const OlderWait> waits(older_waits, older_wait_count.load());
  if (waits.empty()) return;
  const auto wait = std::ranges::find(waits, ThreadId(), &OlderWait::thread);
  if (wait == waits.end() || is_in_hooked_wait) return;
  const cpu::InterruptedThread thread(context);
  if (may_go_on && thread.sp == wait->sp && thread.pc == wait->pc) {
    Repeat(*wait, context);
  }
  // It may also be on its way back into the call.
  if (wait->number == SYS_restart_syscall) cpu::LeaveHandler(context);
}

}  // namespace heldmem

// syscall and prctl, which can each do what several other hooks see.

#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <array>
#include <cstdarg>
#include <cstdint>

#include "allocator/backend/backend.h"
#include "allocator/hooks/hooks.h"
#include "allocator/memory/resources.h"
#include "allocator/scan/freeze.h"
#include "allocator/threads/own_threads.h"
#include "allocator/trigger/alternate_stack.h"
#include "allocator/trigger/dispatcher.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "allocator/trigger/request_signal.h"
#include "base/clock.h"
#include "base/seccomp.h"
#include "base/signal_block.h"
#include "platform/cpu.h"
#include "platform/syscall.h"
#include "schema/request.h"

// syscall can make a call that returns twice or never, so ours must end in a
// jump.
HELDMEM_ROUTED_FUNCTION(syscall, heldmem_route_syscall);

namespace heldmem {
namespace {

using SyscallFunction = int64_t(int64_t, ...);
using Arguments = std::array<uint64_t, 6>;

// Gives `kBody` the signature of syscall.
template <int64_t kBody(int64_t number, const Arguments& in, uintptr_t caller)>
int64_t AsSyscall(int64_t number, ...) {
  Arguments in;
  va_list rest;
  va_start(rest, number);
  for (uint64_t& argument : in) argument = va_arg(rest, uint64_t);
  va_end(rest);
  return kBody(number, in,
               reinterpret_cast<uintptr_t>(__builtin_return_address(0)));
}

int64_t PassOn(int64_t number, const Arguments& in) {
  return HELDMEM_NEXT(syscall)(number, in[0], in[1], in[2], in[3], in[4],
                               in[5]);
}

constexpr int kDispatchSystemCalls = 59;

bool DropsRights(int prctl_option) {
  constexpr int kSetNoNewPrivileges = 38, kAmbientCapabilities = 47;
  return prctl_option == PR_SET_SECCOMP || prctl_option == PR_CAPBSET_DROP ||
         prctl_option == PR_SET_SECUREBITS || prctl_option == PR_SET_KEEPCAPS ||
         prctl_option == kSetNoNewPrivileges ||
         prctl_option == kAmbientCapabilities || prctl_option == PR_SET_TSC ||
         prctl_option == kDispatchSystemCalls;
}

// Either would fault inside our handlers, which block the signal that it
// raises.
void AvoidTraps(int prctl_option, int mode) {
  if (prctl_option == PR_SET_TSC && mode == PR_TSC_SIGSEGV) {
    UseVdsoClock(nullptr);
  }
  if (prctl_option == kDispatchSystemCalls && mode != 0) {
    ForbidAlarm();
    ForbidFreezing();
    ReleaseRequestSignal();
  }
}

// Makes `call`, which is system call `number`, with no thread of ours around.
template <typename Call>
auto CallAlone(int64_t number, const Arguments& in, Call call) {
  if (number == SYS_prctl) {
    AvoidTraps(static_cast<int>(in[0]), static_cast<int>(in[1]));
  }
  const FilterThreat threat = ThreatOf(number, in);
  if (threat.to_jobs) FinishSnapshots();
  if (threat.to_jobs) may_ask_about_signals = false;
  if (threat.to_jobs || threat.to_alarm) ForbidAlarm();
  if (threat.to_children) StopAskingAboutChildren();
  if (threat.to_jobs || threat.to_scans) ForbidFreezing();
  StandAside aside;
  const auto result = call();
  if (result != -1 && threat.to_jobs) aside.ForGood();
  if (result != -1 && threat.to_replies) RefuseCommands();
  return result;
}

int64_t SyscallAlone(int64_t number, const Arguments& in,
                     uintptr_t /*caller*/) {
  return CallAlone(number, in, [&] { return PassOn(number, in); });
}

int64_t MapBySyscall(int64_t number, const Arguments& in, uintptr_t caller) {
  const int64_t result = PassOn(number, in);
  // mimalloc reserves its arenas this way.
  if (result != -1 && (in[2] & PROT_WRITE) != 0 &&
      !ThisBackend().code.Contains(caller)) {
    NoteGrowthOutsideMalloc(in[1]);
  }
  return result;
}

int64_t MemfdBySyscall(int64_t number, const Arguments& in,
                       uintptr_t /*caller*/) {
  const int64_t result = PassOn(number, in);
  if (result != -1) TrackFile(static_cast<int>(result));
  return result;
}

int64_t AlternateStackBySyscall(int64_t number, const Arguments& in,
                                uintptr_t /*caller*/) {
  const int64_t result = PassOn(number, in);
  if (result == 0) NoteAlternateStack(reinterpret_cast<const stack_t*>(in[0]));
  return result;
}

}  // namespace

extern "C" {

[[gnu::used]] SyscallFunction* heldmem_route_syscall(int number, int first,
                                                     uint64_t second) {
  switch (number) {
    case SYS_mmap:
      return AsSyscall<MapBySyscall>;
    case cpu::kSysMemfdCreate:
      return AsSyscall<MemfdBySyscall>;
    case SYS_sigaltstack:
      return AsSyscall<AlternateStackBySyscall>;
    case SYS_prctl:
      return DropsRights(first) ? AsSyscall<SyscallAlone>
                                : HELDMEM_NEXT(syscall);
    case SYS_rt_sigaction:
      if (first == request::kRequestSignal && second != 0) ForbidAlarm();
      return HELDMEM_NEXT(syscall);
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_io_getevents:
      WatchBeforeWait();
      KeepTimerThread();
      return HELDMEM_NEXT(syscall);
    case SYS_unshare:
    case SYS_setns:
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setfsuid:
    case SYS_setfsgid:
    case SYS_setgroups:
    case SYS_capset:
    case cpu::kSysSeccomp:
    case kSysLandlockRestrictSelf:
      return AsSyscall<SyscallAlone>;
    default:
      return HELDMEM_NEXT(syscall);
  }
}

HELDMEM_EXPORT int prctl(int option, ...) noexcept {
  Arguments in = {static_cast<uint64_t>(option)};
  va_list rest;
  va_start(rest, option);
  for (int i = 1; i <= 4; ++i) in[i] = va_arg(rest, uint64_t);
  va_end(rest);
  const auto call = [&] {
    return HELDMEM_NEXT(prctl)(option, in[1], in[2], in[3], in[4]);
  };
  return DropsRights(option) ? CallAlone(SYS_prctl, in, call) : call();
}

}  // extern "C"
}  // namespace heldmem

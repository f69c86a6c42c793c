#include "base/seccomp.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cstddef>
#include <initializer_list>

#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// What the accumulator may hold at an instruction, as a set of these bits.
constexpr uint8_t kCall = 1, kArchitecture = 2, kAnything = 4;

bool IsHarmless(uint32_t result) {
  constexpr uint32_t kLog = 0x7ffc0000;
  const uint32_t action = result & 0xffff0000;
  return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_ERRNO ||
         action == kLog;
}

bool JumpsFor(const sock_filter& jump, uint32_t value) {
  const int test = BPF_OP(jump.code);
  return test == BPF_JEQ   ? value == jump.k
         : test == BPF_JGT ? value > jump.k
         : test == BPF_JGE ? value >= jump.k
                           : (value & jump.k) != 0;
}

uint8_t HeldAfter(const sock_filter& step) {
  if (step.code != (BPF_LD | BPF_W | BPF_ABS)) return kAnything;
  return step.k == offsetof(seccomp_data, nr)     ? kCall
         : step.k == offsetof(seccomp_data, arch) ? kArchitecture
                                                  : kAnything;
}

bool MayKillForAny(std::span<const sock_filter> filter,
                   std::initializer_list<uint32_t> calls) {
  return std::ranges::any_of(
      calls, [&](uint32_t call) { return MayKillFor(filter, call); });
}

FilterThreat ThreatOfProgram(uint64_t address) {
  // The kernel refuses what cannot be read, and libraries probe with that.
  sock_fprog program;
  if (!ProbeAndRead(reinterpret_cast<const sock_fprog*>(address), &program) ||
      program.len == 0 || program.len > BPF_MAXINSNS) {
    return {};
  }
  const std::span<const sock_filter> filter(program.filter, program.len);
  if (!IsReadable(reinterpret_cast<uintptr_t>(filter.data()),
                  filter.size_bytes())) {
    return {};
  }
  return ThreatOf(filter);
}

}  // namespace

// Jumps only go forward, so one pass follows every path.
bool MayKillFor(std::span<const sock_filter> filter, uint32_t call) {
  uint8_t reached[BPF_MAXINSNS] = {kAnything};
  const auto reach = [&](uint64_t index, uint8_t held) {
    if (index < filter.size()) reached[index] |= held;
  };
  for (uint64_t i = 0; i < filter.size(); ++i) {
    const sock_filter& step = filter[i];
    if (reached[i] == 0) continue;
    if (BPF_CLASS(step.code) == BPF_RET) {
      if (BPF_RVAL(step.code) != BPF_K || !IsHarmless(step.k)) return true;
    } else if (BPF_CLASS(step.code) != BPF_JMP) {
      reach(i + 1, HeldAfter(step));
    } else if (BPF_OP(step.code) == BPF_JA) {
      reach(i + 1 + step.k, reached[i]);
    } else {
      for (const uint8_t held : {kCall, kArchitecture, kAnything}) {
        if ((reached[i] & held) == 0) continue;
        const bool known = held != kAnything && BPF_SRC(step.code) == BPF_K;
        const bool jumps =
            JumpsFor(step, held == kCall ? call : cpu::kAuditArchitecture);
        if (!known || jumps) reach(i + 1 + step.jt, held);
        if (!known || !jumps) reach(i + 1 + step.jf, held);
      }
    }
  }
  return false;
}

FilterThreat ThreatOf(std::span<const sock_filter> filter) {
  return {
      .to_jobs = MayKillForAny(filter, {SYS_clone,
                                        SYS_exit,
                                        SYS_futex,
                                        SYS_nanosleep,
                                        SYS_clock_gettime,
                                        SYS_tgkill,
                                        SYS_getpid,
                                        SYS_gettid,
                                        SYS_geteuid,
                                        SYS_getrlimit,
                                        SYS_rt_sigprocmask,
                                        SYS_rt_sigaction,
                                        SYS_rt_sigqueueinfo,
                                        SYS_mmap,
                                        SYS_munmap,
                                        SYS_mprotect,
                                        SYS_madvise,
                                        SYS_process_vm_readv,
                                        SYS_process_vm_writev,
                                        SYS_openat,
                                        SYS_close,
                                        kSysCloseRange,
                                        SYS_pread64,
                                        SYS_write,
                                        SYS_fcntl,
                                        SYS_flock,
                                        SYS_fstat,
                                        SYS_newfstatat,
                                        SYS_faccessat,
                                        SYS_readlinkat,
                                        SYS_getdents64,
                                        SYS_mkdirat,
                                        SYS_linkat,
                                        SYS_renameat,
                                        SYS_unlinkat}),
      .to_replies = MayKillForAny(
          filter, {SYS_socket, SYS_setsockopt, SYS_connect, SYS_sendto}),
      .to_alarm =
          MayKillForAny(filter, {SYS_timer_create, SYS_timer_settime,
                                 SYS_rt_sigreturn, SYS_getsockopt, SYS_ioctl}),
      .to_scans = MayKillForAny(
          filter, {SYS_rt_tgsigqueueinfo, SYS_rt_sigpending, SYS_rt_sigreturn,
                   SYS_prctl, SYS_sigaltstack, SYS_mincore, SYS_wait4}),
      .to_children = MayKillFor(filter, SYS_waitid),
      .to_attaching = MayKillForAny(
          filter, {SYS_read, SYS_brk, SYS_getcwd, SYS_uname, SYS_getrusage,
                   SYS_sched_yield, SYS_rt_sigpending, SYS_restart_syscall,
                   cpu::kSysMemfdCreate})};
}

FilterThreat ThreatOf(int64_t number, std::span<const uint64_t, 6> arguments) {
  constexpr uint32_t kStrict = 0, kFilter = 1;
  const auto first = static_cast<uint32_t>(arguments[0]);
  const auto second = static_cast<uint32_t>(arguments[1]);
  const bool by_prctl = number == SYS_prctl && first == PR_SET_SECCOMP;
  if (!by_prctl && number != cpu::kSysSeccomp) return {};
  const uint32_t operation = by_prctl ? second - SECCOMP_MODE_STRICT : first;
  if (operation == kFilter) return ThreatOfProgram(arguments[2]);
  const bool strict = operation == kStrict && (by_prctl || second == 0);
  return {.to_jobs = strict, .to_replies = strict, .to_alarm = strict};
}

}  // namespace heldmem

// Calls that start a thread, or that no thread of ours may be around for. Each
// is passed on unchanged.

#include <grp.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>

#include "allocator/backend/backend.h"
#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "allocator/host.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "base/signal_block.h"
#include "unwind/loaded_object.h"

// syscall can make a call that returns twice or never, so ours must end in a
// jump: to where heldmem_route_syscall says.
asm(R"(
  .pushsection .text
  .globl syscall
  .type syscall, @function
syscall:
  .cfi_startproc
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  call heldmem_route_syscall
  mov %rax, %r11
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *%r11
  .cfi_endproc
  .size syscall, . - syscall
  .popsection
)");

namespace heldmem {
namespace {

using SyscallFunction = int64_t(int64_t, ...);

struct {
  SyscallFunction* syscall;
  int (*pthread_create)(pthread_t*, const pthread_attr_t*, void* (*)(void*),
                        void*);
  int (*prctl)(int, ...);
  int (*unshare)(int);
  int (*setns)(int, int);
  int (*setuid)(uid_t);
  int (*setgid)(gid_t);
  int (*seteuid)(uid_t);
  int (*setegid)(gid_t);
  int (*setreuid)(uid_t, uid_t);
  int (*setregid)(gid_t, gid_t);
  int (*setresuid)(uid_t, uid_t, uid_t);
  int (*setresgid)(gid_t, gid_t, gid_t);
  int (*setgroups)(size_t, const gid_t*);
} next;

// The kernel refuses these calls to a process with several threads.
template <typename Function, typename... Args>
int CallAlone(Function* const& function, Args... args) {
  Bootstrap();
  if (!ThisHost().profiling) return function(args...);
  const SignalBlock block;
  const LimitThreadPause no_limit_thread;
  const NoTimerThread no_timer_thread;
  return function(args...);
}

// libc does not know of the limit's thread, which would keep its privileges.
template <typename Function, typename... Args>
int ChangeCredentials(Function* const& function, Args... args) {
  Bootstrap();
  const LimitThreadPause pause;
  return function(args...);
}

int64_t MapBySyscall(int64_t number, ...) {
  va_list rest;
  va_start(rest, number);
  uint64_t in[6];
  for (uint64_t& argument : in) argument = va_arg(rest, uint64_t);
  va_end(rest);
  const int64_t result =
      next.syscall(number, in[0], in[1], in[2], in[3], in[4], in[5]);
  // mimalloc reserves its arenas this way.
  const auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  if (result != -1 && (in[2] & PROT_WRITE) != 0 &&
      !ThisBackend().code.Contains(caller)) {
    NoteGrowthOutsideMalloc(in[1]);
  }
  return result;
}

// Libraries probe for seccomp with arguments that cannot work.
bool SetsSeccomp(uint32_t operation, uint32_t flags, uint64_t filter) {
  constexpr uint32_t kSetStrictMode = 0, kSetFilter = 1;
  return (operation == kSetStrictMode && flags == 0) ||
         (operation == kSetFilter && filter != 0);
}

void BeforePrctl(int option, uint64_t mode, uint64_t filter) {
  if (option == PR_SET_SECCOMP &&
      SetsSeccomp(mode - SECCOMP_MODE_STRICT, 0, filter)) {
    StopLimitWatchForGood();
  }
}

}  // namespace

void BindThreadFunctions() {
  BindToNext("syscall", next.syscall);
  BindToNext("pthread_create", next.pthread_create);
  BindToNext("prctl", next.prctl);
  BindToNext("unshare", next.unshare);
  BindToNext("setns", next.setns);
  BindToNext("setuid", next.setuid);
  BindToNext("setgid", next.setgid);
  BindToNext("seteuid", next.seteuid);
  BindToNext("setegid", next.setegid);
  BindToNext("setreuid", next.setreuid);
  BindToNext("setregid", next.setregid);
  BindToNext("setresuid", next.setresuid);
  BindToNext("setresgid", next.setresgid);
  BindToNext("setgroups", next.setgroups);
}

extern "C" {

[[gnu::used]] SyscallFunction* heldmem_route_syscall(int number, uint64_t first,
                                                     uint64_t second,
                                                     uint64_t third) {
  // Newer than our kernel headers.
  constexpr int kSeccomp = 317, kLandlockRestrictSelf = 446;
  Bootstrap();
  switch (number) {
    case SYS_mmap:
      return MapBySyscall;
    case SYS_prctl:
      BeforePrctl(static_cast<int>(first), second, third);
      break;
    case kSeccomp:
      if (SetsSeccomp(first, second, third)) StopLimitWatchForGood();
      break;
    case SYS_unshare:
    case SYS_setns:
    case SYS_setuid:
    case SYS_setgid:
    case SYS_setreuid:
    case SYS_setregid:
    case SYS_setresuid:
    case SYS_setresgid:
    case SYS_setgroups:
    case SYS_capset:
    case kLandlockRestrictSelf:
      StopLimitThread();
      break;
    default:
      break;
  }
  return next.syscall;
}

HELDMEM_EXPORT int prctl(int option, ...) noexcept {
  Bootstrap();
  va_list rest;
  va_start(rest, option);
  uint64_t arguments[4];
  for (uint64_t& argument : arguments) argument = va_arg(rest, uint64_t);
  va_end(rest);
  BeforePrctl(option, arguments[0], arguments[1]);
  return next.prctl(option, arguments[0], arguments[1], arguments[2],
                    arguments[3]);
}

HELDMEM_EXPORT int pthread_create(pthread_t* thread,
                                  const pthread_attr_t* attributes,
                                  void* (*body)(void*),
                                  void* argument) noexcept {
  Bootstrap();
  const int error = next.pthread_create(thread, attributes, body, argument);
  if (error == 0) NoteNewThread();
  return error;
}

HELDMEM_EXPORT int unshare(int flags) noexcept {
  return CallAlone(next.unshare, flags);
}

HELDMEM_EXPORT int setns(int file, int type) noexcept {
  return CallAlone(next.setns, file, type);
}

HELDMEM_EXPORT int setuid(uid_t user) noexcept {
  return ChangeCredentials(next.setuid, user);
}

HELDMEM_EXPORT int setgid(gid_t group) noexcept {
  return ChangeCredentials(next.setgid, group);
}

HELDMEM_EXPORT int seteuid(uid_t user) noexcept {
  return ChangeCredentials(next.seteuid, user);
}

HELDMEM_EXPORT int setegid(gid_t group) noexcept {
  return ChangeCredentials(next.setegid, group);
}

HELDMEM_EXPORT int setreuid(uid_t real, uid_t effective) noexcept {
  return ChangeCredentials(next.setreuid, real, effective);
}

HELDMEM_EXPORT int setregid(gid_t real, gid_t effective) noexcept {
  return ChangeCredentials(next.setregid, real, effective);
}

HELDMEM_EXPORT int setresuid(uid_t real, uid_t effective,
                             uid_t saved) noexcept {
  return ChangeCredentials(next.setresuid, real, effective, saved);
}

HELDMEM_EXPORT int setresgid(gid_t real, gid_t effective,
                             gid_t saved) noexcept {
  return ChangeCredentials(next.setresgid, real, effective, saved);
}

HELDMEM_EXPORT int setgroups(size_t count, const gid_t* groups) noexcept {
  return ChangeCredentials(next.setgroups, count, groups);
}

}  // extern "C"

}  // namespace heldmem

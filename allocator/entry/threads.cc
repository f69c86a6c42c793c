// Calls that start a thread, or that no thread of ours may be around for. Each
// is passed on unchanged.

#include <grp.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <cstdint>

#include "allocator/bootstrap.h"
#include "allocator/entry/entry.h"
#include "allocator/entry/export.h"
#include "allocator/host.h"
#include "allocator/trigger/limit_watch.h"
#include "allocator/trigger/periodic.h"
#include "base/signal_block.h"
#include "unwind/loaded_object.h"

// syscall can make a call that returns twice or never, so ours must end in a
// jump. Only mmap (9), prctl (157) and seccomp (317) are looked at.
asm(R"(
  .pushsection .text
  .globl syscall
  .type syscall, @function
syscall:
  .cfi_startproc
  mov heldmem_next_syscall(%rip), %r11
  test %r11, %r11
  jz 1f
  cmp $9, %edi
  je 1f
  cmp $157, %edi
  je 1f
  cmp $317, %edi
  je 1f
  jmp *%r11
1:
  .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
  push %\register
  .cfi_adjust_cfa_offset 8
  .endr
  call heldmem_before_syscall
  .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
  pop %\register
  .cfi_adjust_cfa_offset -8
  .endr
  jmp *heldmem_next_syscall(%rip)
  .cfi_endproc
  .size syscall, . - syscall
  .popsection
)");

extern "C" {
[[gnu::used]] int64_t (*heldmem_next_syscall)(int64_t, ...) = nullptr;
}

namespace heldmem {
namespace {

struct {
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

}  // namespace

void BindThreadFunctions() {
  BindToNext("syscall", heldmem_next_syscall);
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

[[gnu::used]] void heldmem_before_syscall(int number, uint64_t first,
                                          uint64_t second, uint64_t third) {
  constexpr int kSeccomp = 317;
  constexpr uint32_t kSetStrictMode = 0, kSetFilter = 1;
  Bootstrap();
  const auto operation = static_cast<uint32_t>(first);
  // Libraries probe for seccomp with arguments that cannot work.
  const bool sets_seccomp =
      number == kSeccomp &&
      ((operation == kSetStrictMode && static_cast<uint32_t>(second) == 0) ||
       (operation == kSetFilter && third != 0));
  if (sets_seccomp || (number == SYS_prctl && operation == PR_SET_SECCOMP)) {
    StopLimitWatchForGood();
  }
  if (number == SYS_mmap) NoteGrowthOutsideMalloc(second);
}

HELDMEM_EXPORT int prctl(int option, ...) noexcept {
  Bootstrap();
  va_list rest;
  va_start(rest, option);
  uint64_t arguments[4];
  for (uint64_t& argument : arguments) argument = va_arg(rest, uint64_t);
  va_end(rest);
  if (option == PR_SET_SECCOMP) StopLimitWatchForGood();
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

#include "platform/x86_64/borrowed_thread.h"

#include <cpuid.h>
#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <algorithm>
#include <array>
#include <cstring>

// The stack holds, from the stack pointer up: 4096 bytes for xsave, a Header,
// the texts, and then a Saved that ends at the red zone. rbx is the Header.
asm(R"(
  .pushsection .rodata
  .globl heldmem_borrow_start, heldmem_borrow_end
  .hidden heldmem_borrow_start, heldmem_borrow_end
heldmem_borrow_start:
  cld
  mov $0x800e7, %eax          # All but AMX's tiles, which no callee touches.
  xor %edx, %edx
  xsave64 (%rsp)
  fninit
  xor %edi, %edi              # rt_sigprocmask(SIG_BLOCK, blocked, &mask, 8)
  lea 80(%rbx), %rsi
  lea 88(%rbx), %rdx
  push $8
  pop %r10
  push $14
  pop %rax
  syscall
  call *0(%rbx)
  mov %rax, %r12              # &errno
  mov (%rax), %r13d
  mov 8(%rbx), %r14
  test %r14, %r14
  jz 1f
  xor %r15d, %r15d
  xchg %r15, (%r12, %r14)
1:
  mov 40(%rbx), %rbp          # The receipt.
  mov 64(%rbx), %rdi
  mov 32(%rbx), %rsi
  call *16(%rbx)
  test %rax, %rax
  jz 3f
  mov (%rax), %rax            # l_addr
  add 24(%rax), %rax          # e_entry
  mov 72(%rbx), %rdi
  call *%rax
  cltq
  jmp 5f
3:
  cmpq $0, 24(%rbx)
  je 4f
  call *24(%rbx)
  test %rax, %rax
  jz 4f
  xor %ecx, %ecx
6:
  mov (%rax, %rcx), %dl
  mov %dl, 16(%rbp, %rcx)
  inc %ecx
  cmp $111, %ecx
  je 7f
  test %dl, %dl
  jnz 6b
7:
  call *24(%rbx)              # A second call frees the text.
4:
  or $-1, %rax
5:
  mov %rax, 8(%rbp)
  test %r14, %r14
  jz 1f
  mov %r15, (%r12, %r14)
1:
  mov %r13d, (%r12)

  # A signal that has come meanwhile ends the wait, as it would have.
  mov 96(%rbx), %r12         # The Saved.
  cmpq $0, 104(%rbx)
  je 2f
  lea 80(%rbx), %rdi          # rt_sigpending
  push $8
  pop %rsi
  push $127
  pop %rax
  syscall
  mov 88(%rbx), %rax
  not %rax
  and 80(%rbx), %rax
  and 56(%rbx), %rax
  jz 2f
  cmpq $1, 104(%rbx)
  je 1f
  bsf %rax, %rdi              # rt_sigaction(number, 0, &old, 8)
  inc %edi
  xor %esi, %esi
  mov %rbx, %rdx
  push $8
  pop %r10
  push $13
  pop %rax
  syscall
  testb $0x10, 11(%rbx)       # SA_RESTART
  jnz 2f
1:
  movq $-4, (%r12)            # EINTR
  addq $2, 128(%r12)
2:
  mov 48(%rbx), %rax
  mov %rax, (%rbp)
  mov $0x800e7, %eax
  xor %edx, %edx
  xrstor64 (%rsp)
  push $2
  pop %rdi
  lea 88(%rbx), %rsi
  xor %edx, %edx
  push $8
  pop %r10
  push $14
  pop %rax
  syscall
  mov %r12, %rsp
  .irp register, rax, rbx, rcx, rdx, rsi, rdi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
  pop %\register
  .endr
  popfq
  ret $128
heldmem_borrow_end:
  .popsection
)");

extern "C" const char heldmem_borrow_start[], heldmem_borrow_end[];

namespace heldmem::cpu {
namespace {

// What the kernel leaves in rax of a call that it means to restart.
constexpr int64_t kRestartUnlessHandled = -512, kRestartAlways = -513,
                  kRestartUnlessCaught = -514, kRestartWithRest = -516;
constexpr int64_t kSysEpollPwait2 = 441;

enum class EndedBy : uint64_t { kNothing, kAnyHandler, kHandlerWithoutRestart };

struct Header {
  LibraryCall call;
  uint64_t blocked, mask;
  uintptr_t saved;
  EndedBy ended_by;
};
static_assert(offsetof(Header, blocked) == 80 &&
              offsetof(Header, ended_by) == 104);

using Saved = std::array<uint64_t, 17>;

}  // namespace

std::string_view BorrowedThread::Code() {
  return {
      heldmem_borrow_start,
      static_cast<size_t>(reinterpret_cast<uintptr_t>(heldmem_borrow_end) -
                          reinterpret_cast<uintptr_t>(heldmem_borrow_start))};
}

bool BorrowedThread::IsSupported() {
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid(1, &a, &b, &c, &d) != 0 && (c & bit_OSXSAVE) != 0;
}

int64_t BorrowedThread::CutCall() const {
  const auto result = static_cast<int64_t>(registers_.rax);
  const bool is_cut =
      result == -EINTR || result == kRestartWithRest ||
      (result <= kRestartUnlessHandled && result >= kRestartUnlessCaught);
  return is_cut
             ? std::max<int64_t>(static_cast<int64_t>(registers_.orig_rax), -1)
             : -1;
}

uint64_t BorrowedThread::Argument(int index) const {
  return std::array{registers_.rdi, registers_.rsi, registers_.rdx}[index];
}

bool BorrowedThread::IsIdleWait(int64_t call, uint64_t second, uint64_t third) {
  if (call == SYS_futex) {
    // A lock that is contended holds 2.
    const uint64_t operation = static_cast<uint32_t>(second) & FUTEX_CMD_MASK;
    return operation == FUTEX_WAIT_BITSET ||
           (operation == FUTEX_WAIT && static_cast<uint32_t>(third) != 2);
  }
  constexpr int64_t kWaits[] = {SYS_read,
                                SYS_readv,
                                SYS_recvfrom,
                                SYS_recvmsg,
                                SYS_accept,
                                SYS_accept4,
                                SYS_poll,
                                SYS_ppoll,
                                SYS_select,
                                SYS_pselect6,
                                SYS_epoll_wait,
                                SYS_epoll_pwait,
                                kSysEpollPwait2,
                                SYS_nanosleep,
                                SYS_clock_nanosleep,
                                SYS_pause,
                                SYS_rt_sigsuspend,
                                SYS_rt_sigtimedwait,
                                SYS_wait4,
                                SYS_waitid,
                                SYS_msgrcv,
                                SYS_semop,
                                SYS_semtimedop,
                                SYS_io_getevents,
                                SYS_mq_timedreceive,
                                SYS_flock,
                                SYS_restart_syscall};
  return std::ranges::count(kWaits, call) > 0;
}

bool BorrowedThread::RestartIdleWait() {
  if (static_cast<int64_t>(registers_.rax) != -EINTR ||
      !IsIdleWait(CutCall(), Argument(1), Argument(2))) {
    return false;
  }
  registers_.rax = kRestartUnlessCaught;
  return true;
}

std::string BorrowedThread::Frame(uintptr_t code, LibraryCall call,
                                  std::string_view path,
                                  std::string_view argument) {
  constexpr uintptr_t kRedZone = 128, kStateBytes = 4096, kStateAlignment = 64,
                      kCallBytes = 2, kTrapFlag = 0x100;
  Registers& now = registers_;
  // The library will catch it. Blocking one that is ignored would have the
  // kernel wake another thread for it.
  constexpr uint64_t kSignal32 = uint64_t{1} << 31;
  Header header = {call, call.caught_signals | kSignal32, 0,
                   now.rsp - kRedZone - sizeof(Saved), EndedBy::kNothing};
  if (const auto result = static_cast<int64_t>(now.rax);
      CutCall() >= 0 && result != -EINTR) {
    header.ended_by = result == kRestartAlways ? EndedBy::kNothing
                      : result == kRestartUnlessHandled
                          ? EndedBy::kHandlerWithoutRestart
                          : EndedBy::kAnyHandler;
    now.rax = result == kRestartWithRest ? SYS_restart_syscall : now.orig_rax;
    now.rip -= kCallBytes;
  }
  const Saved saved = {now.rax, now.rbx, now.rcx, now.rdx,
                       now.rsi, now.rdi, now.rbp, now.r8,
                       now.r9,  now.r10, now.r11, now.r12,
                       now.r13, now.r14, now.r15, now.eflags & ~kTrapFlag,
                       now.rip};
  header.call.argument = header.saved - argument.size() - 1;
  header.call.path = header.call.argument - path.size() - 1;
  now.rbx = (header.call.path - sizeof header) & ~(kStateAlignment - 1);
  now.rsp = now.rbx - kStateBytes;
  now.rip = code;
  now.rbp = now.rax = 0;
  now.orig_rax = UINT64_MAX;

  std::string frame(header.saved + sizeof saved - now.rsp, '\0');
  const auto place = [&](uintptr_t at, const void* bytes, size_t size) {
    memcpy(&frame[at - now.rsp], bytes, size);
  };
  place(now.rbx, &header, sizeof header);
  place(header.call.path, std::string(path).c_str(), path.size());
  place(header.call.argument, std::string(argument).c_str(), argument.size());
  place(header.saved, saved.data(), sizeof saved);
  return frame;
}

SignalFrame ReadSignalFrame(std::string_view bytes) {
  ucontext_t context = {};
  bytes.substr(sizeof(uintptr_t))
      .copy(reinterpret_cast<char*>(&context),
            kSignalFrameBytes - sizeof(uintptr_t));
  SignalFrame frame = {
      static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]),
      static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RSP]), 0};
  memcpy(&frame.mask, &context.uc_sigmask, sizeof frame.mask);
  return frame;
}

}  // namespace heldmem::cpu

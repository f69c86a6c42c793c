#include "allocator/scan/fault_guard.h"

#include <signal.h>
#include <sys/mman.h>

#include <cstdint>
#include <initializer_list>

#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// The copy has one thread.
void* way_back[5];
volatile bool has_way_back = false;

HELDMEM_SIGNAL_HANDLER void OnFault(int number, siginfo_t* info,
                                    void* /*context*/) {
  if (has_way_back) __builtin_longjmp(way_back, 1);
  // A guard page inside a mapping, or one past the end of a file.
  const uintptr_t page = PageStart(reinterpret_cast<uintptr_t>(info->si_addr));
  uint8_t is_resident = 0;
  const bool is_empty =
      (number == SIGBUS ||
       (number == SIGSEGV && info->si_code == SEGV_MAPERR)) &&
      Syscall(SYS_mincore, page, PageSize(), &is_resident) == 0;
  if (!is_empty ||
      Syscall(SYS_mmap, page, PageSize(), PROT_READ,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) < 0) {
    Syscall(SYS_exit_group, 1);
  }
}

}  // namespace

void CatchFaults() {
  const auto action =
      cpu::KernelAction::For(OnFault, SA_SIGINFO | SA_NODEFER, 0);
  uint64_t faults = 0;
  for (const int number : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    Syscall(SYS_rt_sigaction, number, &action, nullptr, sizeof faults);
    faults |= uint64_t{1} << (number - 1);
  }
  Syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, nullptr, sizeof faults);
}

bool CallDespiteFault(void (*function)(void*), void* argument) {
  if (__builtin_setjmp(way_back) != 0) {
    has_way_back = false;
    return false;
  }
  has_way_back = true;
  function(argument);
  has_way_back = false;
  return true;
}

}  // namespace heldmem

#include "platform/bare_thread.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include <algorithm>

#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

constinit thread_local char own_local = 0;

size_t DistanceTo(const void* local) {
  const auto address = reinterpret_cast<uintptr_t>(local);
  return std::max(address, ThreadPointer()) -
         std::min(address, ThreadPointer());
}

}  // namespace

size_t BareThreadLocalBytes() {
  // A page for the neighbours of those two, and one for the control block.
  return RoundUpToPage(std::max(DistanceTo(&own_local), DistanceTo(&errno))) +
         2 * PageSize();
}

int StartBareThread(char* stack_top, void* thread_pointer, void (*function)(),
                    std::atomic<uint32_t>* id) {
  // Exactly pthread_create's flags, which is all that some sandboxes allow.
  constexpr uint64_t kFlags =
      CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD |
      CLONE_SYSVSEM | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID;
  const int64_t result =
      cpu::Clone(kFlags, stack_top, id, thread_pointer, function);
  return result < 0 ? static_cast<int>(-result) : 0;
}

void DetachDescriptors(bool keep_stderr) {
  constexpr int kUnshareFirst = 2;
  // gVisor refuses a higher end.
  if (Syscall(kSysCloseRange, STDERR_FILENO + 1, INT32_MAX, kUnshareFirst) ==
      0) {
    Syscall(kSysCloseRange, 0, keep_stderr ? STDOUT_FILENO : STDERR_FILENO, 0);
  }
}

void AwaitRemoval(int id) {
  // About a second at most, because a debugger can hold on to the thread.
  timespec nap = {0, 20'000};
  for (;
       nap.tv_nsec < 6'000'000 && Syscall(SYS_tgkill, ProcessId(), id, 0) == 0;
       nap.tv_nsec += 20'000) {
    // nanosleep would make the kernel forget a sleep that attaching
    // interrupted.
    const uint32_t unchanging = 0;
    Syscall(SYS_futex, &unchanging, FUTEX_WAIT_PRIVATE, 0, &nap);
  }
}

}  // namespace heldmem

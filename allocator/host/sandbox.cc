#include "allocator/host/sandbox.h"

#include <sys/mman.h>

#include <utility>

#include "base/file.h"
#include "base/text.h"
#include "platform/cpu.h"
#include "platform/loader/launch.h"
#include "platform/syscall.h"
#include "schema/request_mark.h"

namespace heldmem {

// It answers for the first link itself, and leaves the second to the kernel.
bool IsEmulated() {
  char first[256], second[256];
  const std::string_view program = ReadLink("/proc/self/exe", first);
  const std::string_view runs = ReadLink("/proc/thread-self/exe", second);
  // The first fails once the main thread has ended, and in qemu-user once a
  // relative path no longer leads to the program.
  if (program.empty()) return BaseName(runs).starts_with("qemu-");
  return !runs.empty() && program != runs;
}

bool KernelTellsResidency() {
  return !ThisLaunch().under_gvisor && !IsEmulated();
}

namespace {
int64_t request_mark = -1;  // Only attaching and detaching change it later.
}  // namespace

void UnmarkAsTakingRequests() {
  if (request_mark > 0) {
    Syscall(SYS_munmap, std::exchange(request_mark, -1), PageSize());
  }
}

void MarkAsTakingRequests() {
  if (!ThisLaunch().under_gvisor && !ThisLaunch().is_attached) return;
  const File mark(Syscall(cpu::kSysMemfdCreate, request::kMarkName, 0));
  request_mark =
      Syscall(SYS_mmap, 0, PageSize(), PROT_NONE, MAP_PRIVATE, mark.fd(), 0);
}

}  // namespace heldmem

#include "base/kernel_copy.h"

#include <errno.h>

#include <algorithm>
#include <cstring>

#include "base/file.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// Some container runtimes' seccomp profiles refuse the process_vm calls.
bool IsRefusal(int64_t result) { return result < 0 && result != -EFAULT; }

File OpenOwnMemory() { return File::Open(ProcPath("mem").c_str()); }

bool CopyFromFile(const File& memory, const iovec& from, void* to) {
  const std::string_view read =
      memory.ReadAt(reinterpret_cast<uintptr_t>(from.iov_base),
                    {static_cast<char*>(to), from.iov_len});
  return read.size() == from.iov_len;
}

void GatherFromFile(std::span<const iovec> pieces, char* to) {
  const File memory = OpenOwnMemory();
  for (const iovec& piece : pieces) {
    CopyFromFile(memory, piece, to);
    to += piece.iov_len;
  }
}

}  // namespace

bool CopyThroughKernel(uintptr_t from, void* to, size_t size) {
  const iovec local = {to, size};
  const iovec remote = {reinterpret_cast<void*>(from), size};
  const int64_t copied =
      Syscall(SYS_process_vm_readv, ThreadId(), &local, 1, &remote, 1, 0);
  if (IsRefusal(copied)) return CopyFromFile(OpenOwnMemory(), remote, to);
  return copied == static_cast<int64_t>(size);
}

// The kernel pins the pages of the "remote" side, which is slow and ends their
// copy-on-write sharing. So the pieces are the local side of a write.
void GatherThroughKernel(std::span<const iovec> pieces, void* to) {
  size_t size = 0;
  for (const iovec& piece : pieces) size += piece.iov_len;
  char* next = static_cast<char*>(memset(to, 0, size));
  const char* const end = next + size;
  while (!pieces.empty()) {
    const iovec rest = {next, static_cast<size_t>(end - next)};
    const int64_t copied = Syscall(SYS_process_vm_writev, ThreadId(),
                                   pieces.data(), pieces.size(), &rest, 1, 0);
    if (IsRefusal(copied)) return GatherFromFile(pieces, next);
    // Go on after the piece that it stopped at.
    const char* const stop = next + std::max<int64_t>(copied, 0);
    while (!pieces.empty() && next <= stop) {
      next += pieces.front().iov_len;
      pieces = pieces.subspan(1);
    }
  }
}

}  // namespace heldmem

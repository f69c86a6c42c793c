// Reads of memory that may not be mapped.

#ifndef HELDMEM_BASE_PROBE_H_
#define HELDMEM_BASE_PROBE_H_

#include <errno.h>
#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "base/syscall.h"

namespace heldmem {

// Whether the page of `address` can be read now. Uses no descriptor, and a
// system call that even strict seccomp filters allow: the kernel reads the new
// mask before it rejects an invalid `how`.
inline bool IsReadable(uintptr_t address) {
  return address >= kPageSize &&
         Syscall(SYS_rt_sigprocmask, -1, address & ~uintptr_t{7}, nullptr, 8) ==
             -EINVAL;
}

// Copies `*from` if it is readable. Another thread could still unmap it between
// the test and the read.
template <typename T>
bool ProbeAndRead(const T* from, T* to) {
  static_assert(sizeof(T) <= kPageSize);
  const auto first = reinterpret_cast<uintptr_t>(from);
  const uintptr_t last = first + sizeof(T) - 1;
  if (!IsReadable(first) ||
      (PageStart(last) != PageStart(first) && !IsReadable(last))) {
    return false;
  }
  memcpy(static_cast<void*>(to), static_cast<const void*>(from), sizeof(T));
  return true;
}

// Copies made by the kernel, which no unmapping can turn into a fault.
// Sandboxes may kill for the calls, so the allocation path does not use them.

// From any address. If a forked relative shares the page, this process may get
// a copy of its own.
bool CopyThroughKernel(uintptr_t from, void* to, size_t size);

// From up to 1,024 pieces of ordinary memory, each within a page, laid end to
// end at `to`. What cannot be read comes as zeros. Shared pages stay shared.
void GatherThroughKernel(std::span<const iovec> pieces, void* to);

}  // namespace heldmem

#endif  // HELDMEM_BASE_PROBE_H_

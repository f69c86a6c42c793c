// Pages, whose size is known only at run time, and reads of those that may not
// be mapped.

#ifndef PLATFORM_PAGE_H_
#define PLATFORM_PAGE_H_

#include <errno.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "platform/cpu.h"
#include "platform/syscall.h"

namespace heldmem {

// On every CPU, the page size is a multiple of this.
inline constexpr size_t kSmallestPageSize = 4096;

// What one page table maps.
inline size_t HugePageSize() {
  return PageSize() * (PageSize() / sizeof(uint64_t));
}

inline uintptr_t PageStart(uintptr_t address) {
  return address & ~(PageSize() - 1);
}
inline uintptr_t RoundUpToPage(uintptr_t size) {
  return PageStart(size + PageSize() - 1);
}

// Whether the page of `address` can be read now. Uses no descriptor, and a
// system call that even strict seccomp filters allow: the kernel reads the new
// mask before it rejects an invalid `how`.
inline bool IsReadable(uintptr_t address) {
  return address >= PageSize() &&
         Syscall(SYS_rt_sigprocmask, -1, address & ~uintptr_t{7}, nullptr, 8) ==
             -EINVAL;
}

// Likewise for all of `size` bytes.
inline bool IsReadable(uintptr_t address, size_t size) {
  if (address + size < address) return false;
  for (uintptr_t page = PageStart(address); page < address + size;
       page += PageSize()) {
    if (!IsReadable(page)) return false;
  }
  return true;
}

// Copies `*from` if it is readable. Another thread could still unmap it between
// the test and the read, so a guessed address needs base/kernel_copy.h.
template <typename T>
bool ProbeAndRead(const T* from, T* to) {
  if (!IsReadable(reinterpret_cast<uintptr_t>(from), sizeof(T))) return false;
  memcpy(static_cast<void*>(to), static_cast<const void*>(from), sizeof(T));
  return true;
}

}  // namespace heldmem

#endif  // PLATFORM_PAGE_H_

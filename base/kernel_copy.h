// Copies made by the kernel, which no unmapping can turn into a fault.
// Sandboxes may kill for the calls, so the allocation path does not use them.

#ifndef HELDMEM_BASE_KERNEL_COPY_H_
#define HELDMEM_BASE_KERNEL_COPY_H_

#include <sys/uio.h>

#include <cstddef>
#include <cstdint>
#include <span>

namespace heldmem {

// From any address. If a forked relative shares the page, this process may get
// a copy of its own.
bool CopyThroughKernel(uintptr_t from, void* to, size_t size);

// From up to 1,024 pieces of ordinary memory, each within a page, laid end to
// end at `to`. What cannot be read comes as zeros. Shared pages stay shared.
void GatherThroughKernel(std::span<const iovec> pieces, void* to);

// Likewise for one value.
template <typename T>
T ReadOrZeros(uintptr_t address) {
  T value = {};
  const iovec piece = {reinterpret_cast<void*>(address), sizeof value};
  GatherThroughKernel({&piece, 1}, &value);
  return value;
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_KERNEL_COPY_H_

// System calls made without libc, so that they leave errno alone, are not
// cancellation points, and cannot be interposed. Use only those that every CPU
// has: openat and not open.

#ifndef HELDMEM_PLATFORM_SYSCALL_H_
#define HELDMEM_PLATFORM_SYSCALL_H_

#include <sys/syscall.h>

#include <cstdint>
#include <type_traits>

#include "platform/cpu.h"

namespace heldmem {

// Newer than the headers that we build with, and the same on every CPU.
inline constexpr int kSysCloseRange = 436;
inline constexpr int kSysLandlockRestrictSelf = 446;

namespace internal {

template <typename T>
int64_t ToRegister(T value) {
  if constexpr (std::is_null_pointer_v<T>) {
    return 0;
  } else if constexpr (std::is_pointer_v<T>) {
    return reinterpret_cast<int64_t>(value);
  } else {
    return static_cast<int64_t>(value);
  }
}

}  // namespace internal

// Returns the call's result, or a negated errno value.
template <typename... Args>
[[gnu::always_inline]] inline int64_t Syscall(int64_t number, Args... args) {
  return cpu::Trap(number, {internal::ToRegister(args)...});
}

inline int ProcessId() { return static_cast<int>(Syscall(SYS_getpid)); }
inline int ThreadId() { return static_cast<int>(Syscall(SYS_gettid)); }

}  // namespace heldmem

#endif  // HELDMEM_PLATFORM_SYSCALL_H_

// System calls made without libc, so that they leave errno alone, are not
// cancellation points, and cannot be interposed.

#ifndef HELDMEM_BASE_SYSCALL_H_
#define HELDMEM_BASE_SYSCALL_H_

#include <sys/syscall.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace heldmem {

inline constexpr size_t kPageSize = 4096;

constexpr uintptr_t PageStart(uintptr_t address) {
  return address & ~(kPageSize - 1);
}
constexpr uintptr_t RoundUpToPage(uintptr_t size) {
  return PageStart(size + kPageSize - 1);
}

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
  // Not a std::array: an unoptimised operator[] may overwrite the registers.
  const int64_t in[6] = {internal::ToRegister(args)...};
  const int64_t fourth = in[3], fifth = in[4], sixth = in[5];
  register int64_t r10 asm("r10") = fourth;
  register int64_t r8 asm("r8") = fifth;
  register int64_t r9 asm("r9") = sixth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(in[0]), "S"(in[1]), "d"(in[2]), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

inline int ProcessId() { return static_cast<int>(Syscall(SYS_getpid)); }
inline int ThreadId() { return static_cast<int>(Syscall(SYS_gettid)); }

// The calling thread's control block, which also lies just above its stack
// unless it is the main thread.
inline uintptr_t ThreadPointer() {
  uintptr_t pointer;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

}  // namespace heldmem

#endif  // HELDMEM_BASE_SYSCALL_H_

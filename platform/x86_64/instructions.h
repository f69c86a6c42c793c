// The constants of x86-64, and what C++ has no words for. Nothing here uses the
// stack, libc or errno.

#ifndef PLATFORM_X86_64_INSTRUCTIONS_H_
#define PLATFORM_X86_64_INSTRUCTIONS_H_

#include <elf.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace heldmem::cpu {

inline constexpr uint16_t kElfMachine = EM_X86_64;
inline constexpr uint32_t kAuditArchitecture = 0xc000003e;  // In seccomp.

inline constexpr const char* kVdsoClock = "__vdso_clock_gettime";
inline constexpr const char* kGlibcLoader = "/lib64/ld-linux-x86-64.so.2";

// Whether a relocation of this type stores a symbol's address in a word.
constexpr bool StoresAddress(uint32_t type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
         type == R_X86_64_64;
}

// A program may keep a tag in the bits of a pointer above these.
inline constexpr int kAddressBits = 47;

// What a function's callee-saved registers take, just below its return address.
inline constexpr size_t kCalleeSavedBytes = 48;

// How far below its frame pointer HotSpot's call stub keeps its record.
inline constexpr size_t kJavaCallRecordBytes = 48;

inline constexpr size_t kLargestPageSize = 4096;
inline size_t PageSize() { return 4096; }

// System calls that are newer than the headers that we build with.
inline constexpr int kSysSeccomp = 317;
inline constexpr int kSysMemfdCreate = 319;
inline constexpr int kSysExecveat = 322;

// Older calls, which not every CPU has.
inline constexpr int kSysPoll = 7, kSysSelect = 23, kSysPause = 34,
                     kSysEpollWait = 232;

[[gnu::always_inline]] inline int64_t Trap(int64_t number,
                                           const int64_t (&in)[6]) {
  // All are read first: a sanitizer makes a call of each read, which would
  // overwrite the registers.
  const int64_t first = in[0], second = in[1], third = in[2];
  const int64_t fourth = in[3], fifth = in[4], sixth = in[5];
  register int64_t r10 asm("r10") = fourth;
  register int64_t r8 asm("r8") = fifth;
  register int64_t r9 asm("r9") = sixth;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

// The calling thread's control block, which also lies just above its stack
// unless it is the main thread.
inline uintptr_t ThreadPointer() {
  uintptr_t pointer;
  asm("mov %%fs:0, %0" : "=r"(pointer));
  return pointer;
}

[[gnu::always_inline]] inline uintptr_t StackPointer() {
  uintptr_t pointer;
  asm("mov %%rsp, %0" : "=r"(pointer));
  return pointer;
}

// For each turn of a loop that waits for another thread.
inline void Relax() { __builtin_ia32_pause(); }

// The two halves of the fast path, written out because compilers make them
// longer.

// Subtracts `amount`, and says whether `counter` reached or passed zero.
[[gnu::always_inline]] inline bool CountDown(uint64_t& counter,
                                             uint64_t amount) {
  bool reached;
  asm("sub %2, %0" : "+m"(counter), "=@ccbe"(reached) : "r"(amount));
  return reached;
}

// Whether byte `index & mask` of a table differs from kValue. The table is a
// 32-bit mask and then the bytes. It is loaded with acquire ordering.
template <uint8_t kValue, typename Table>
[[gnu::always_inline]] inline bool MaskedByteDiffers(
    const std::atomic<Table*>& table, uint64_t index) {
  static_assert(sizeof(Table) == 4);
  bool differs;
  asm("mov %2, %%rcx\n"
      "and (%%rcx), %k0\n"
      "cmpb %3, 4(%%rcx, %0)"
      : "+r"(index), "=@ccne"(differs)
      : "m"(table), "i"(kValue)
      : "rcx");
  return differs;
}

}  // namespace heldmem::cpu

#endif  // PLATFORM_X86_64_INSTRUCTIONS_H_

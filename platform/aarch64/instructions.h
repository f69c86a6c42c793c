// The constants of aarch64, and what C++ has no words for. Nothing here uses
// the stack or errno.

#ifndef HELDMEM_PLATFORM_AARCH64_INSTRUCTIONS_H_
#define HELDMEM_PLATFORM_AARCH64_INSTRUCTIONS_H_

#include <elf.h>
#include <unistd.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace heldmem::cpu {

inline constexpr uint16_t kElfMachine = EM_AARCH64;
inline constexpr uint32_t kAuditArchitecture = 0xc00000b7;  // In seccomp.

inline constexpr const char* kVdsoClock = "__kernel_clock_gettime";
inline constexpr const char* kGlibcLoader = "/lib/ld-linux-aarch64.so.1";

// Whether a relocation of this type stores a symbol's address in a word.
constexpr bool StoresAddress(uint32_t type) {
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT ||
         type == R_AARCH64_ABS64;
}

// How far below its frame pointer HotSpot's call stub keeps its record.
inline constexpr size_t kJavaCallRecordBytes = 64;

// A program may keep a tag in the bits of a pointer above these.
inline constexpr int kAddressBits = 48;

// What a function's callee-saved registers take, just below its return address.
inline constexpr size_t kCalleeSavedBytes = 80;

inline constexpr size_t kLargestPageSize = 64 << 10;
inline size_t PageSize() {
  // Racing threads store the same value.
  static constinit std::atomic<size_t> known = 0;
  size_t size = known.load(std::memory_order_relaxed);
  if (size == 0) [[unlikely]] {
    known.store(size = getpagesize(), std::memory_order_relaxed);
  }
  return size;
}

// System calls that are newer than the headers that we build with.
inline constexpr int kSysSeccomp = 277;
inline constexpr int kSysMemfdCreate = 279;
inline constexpr int kSysExecveat = 281;

// Older calls, which this CPU never had.
inline constexpr int kSysPoll = -2, kSysSelect = -3, kSysPause = -4,
                     kSysEpollWait = -5;

[[gnu::always_inline]] inline int64_t Trap(int64_t number,
                                           const int64_t (&in)[6]) {
  register int64_t x8 asm("x8") = number;
  register int64_t x0 asm("x0") = in[0];
  register int64_t x1 asm("x1") = in[1];
  register int64_t x2 asm("x2") = in[2];
  register int64_t x3 asm("x3") = in[3];
  register int64_t x4 asm("x4") = in[4];
  register int64_t x5 asm("x5") = in[5];
  asm volatile("svc #0"
               : "+r"(x0)
               : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
               : "memory");
  return x0;
}

// It lies between the calling thread's control block and its thread-locals, all
// just above its stack unless it is the main thread.
inline uintptr_t ThreadPointer() {
  return reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
}

[[gnu::always_inline]] inline uintptr_t StackPointer() {
  uintptr_t pointer;
  asm("mov %0, sp" : "=r"(pointer));
  return pointer;
}

// For each turn of a loop that waits for another thread. `yield` takes no time
// on most cores.
inline void Relax() { asm volatile("isb"); }

// Subtracts `amount`, and says whether `counter` reached or passed zero.
[[gnu::always_inline]] inline bool CountDown(uint64_t& counter,
                                             uint64_t amount) {
  bool reached;
  asm("subs %0, %0, %2" : "+r"(counter), "=@ccls"(reached) : "r"(amount));
  return reached;
}

// Whether byte `index & mask` of a table differs from kValue. The table is a
// 32-bit mask and then the bytes. Their addresses depend on the load of its
// own, which orders them after it without a barrier.
template <uint8_t kValue, typename Table>
[[gnu::always_inline]] inline bool MaskedByteDiffers(
    const std::atomic<Table*>& table, uint64_t index) {
  static_assert(sizeof(Table) == 4);
  bool differs;
  uintptr_t address, mask;
  asm("ldr %2, %4\n"
      "ldr %w3, [%2], #4\n"
      "and %w0, %w0, %w3\n"
      "ldrb %w0, [%2, %0]\n"
      "cmp %w0, %5"
      : "+r"(index), "=@ccne"(differs), "=&r"(address), "=&r"(mask)
      : "m"(table), "i"(int{kValue}));
  return differs;
}

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_AARCH64_INSTRUCTIONS_H_

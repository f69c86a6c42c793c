// Keeps our arithmetic and the program's floating-point state apart.

#ifndef HELDMEM_PLATFORM_X86_64_FLOAT_GUARD_H_
#define HELDMEM_PLATFORM_X86_64_FLOAT_GUARD_H_

#include <cstdint>

namespace heldmem::cpu {

// Lets us compute with floating point in a program that traps on inexact
// results or tests the exception flags. The arithmetic must be in functions
// that are not inlined, or the compiler may move it out.
class FloatGuard {
 public:
  FloatGuard() {
    asm volatile("stmxcsr %0" : "=m"(saved_) : : "memory");
    if ((saved_ & ~kFlags) != kDefault) Load(kDefault);
  }
  ~FloatGuard() {
    uint32_t now;
    asm volatile("stmxcsr %0" : "=m"(now) : : "memory");
    if (now != saved_) Load(saved_);
  }
  FloatGuard(const FloatGuard&) = delete;
  FloatGuard& operator=(const FloatGuard&) = delete;

 private:
  static constexpr uint32_t kFlags = 0x3f;
  static constexpr uint32_t kDefault = 0x1f80;  // No traps; round to nearest.

  static void Load(uint32_t state) {
    asm volatile("ldmxcsr %0" : : "m"(state) : "memory");
  }

  uint32_t saved_;
};

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_X86_64_FLOAT_GUARD_H_

// Keeps our arithmetic and the program's floating-point state apart.

#ifndef HELDMEM_PLATFORM_AARCH64_FLOAT_GUARD_H_
#define HELDMEM_PLATFORM_AARCH64_FLOAT_GUARD_H_

#include <cstdint>

namespace heldmem::cpu {

// As x86-64's. Traps and rounding are in one register, and flags in another.
class FloatGuard {
 public:
  FloatGuard() {
    asm volatile("mrs %0, fpcr\n mrs %1, fpsr"
                 : "=r"(control_), "=r"(status_)
                 :
                 : "memory");
    if (control_ != 0) asm volatile("msr fpcr, xzr" : : : "memory");
  }
  ~FloatGuard() {
    asm volatile("msr fpsr, %0" : : "r"(status_) : "memory");
    if (control_ != 0) {
      asm volatile("msr fpcr, %0" : : "r"(control_) : "memory");
    }
  }
  FloatGuard(const FloatGuard&) = delete;
  FloatGuard& operator=(const FloatGuard&) = delete;

 private:
  uint64_t control_, status_;
};

}  // namespace heldmem::cpu

#endif  // HELDMEM_PLATFORM_AARCH64_FLOAT_GUARD_H_

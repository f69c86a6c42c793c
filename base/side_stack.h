// Runs code on a stack of ours, since the program's may be nearly full.

#ifndef BASE_SIDE_STACK_H_
#define BASE_SIDE_STACK_H_

#include <sys/mman.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/pages.h"
#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {

// For one thread at a time. It is mapped when first used, above a guard page,
// and stays. It is not static data, in which a guard page would crash the
// garbage collectors that scan it.
class SideStack {
 public:
  constexpr explicit SideStack(size_t size) : size_(size) {}

  // Null if there is no memory.
  char* Top() {
    if (bottom_ == nullptr) bottom_ = MapGuardedPages(size_);
    return bottom_ == nullptr ? nullptr : bottom_ + size_;
  }

  // Returns false if there is no memory. Block signals first: a handler of the
  // program's may not expect to run there.
  template <typename Function>
  bool Call(Function function) {
    if (Top() == nullptr) return false;
    cpu::CallWithStackAt(
        &function,
        [](void* callable) { (*static_cast<Function*>(callable))(); }, Top());
    return true;
  }

  // For code that runs on it: gives back the pages below its frame.
  void ReleaseUnused() {
    constexpr uintptr_t kMargin = 512;  // Covers the red zone.
    const uintptr_t unused = PageStart(cpu::StackPointer() - kMargin) -
                             reinterpret_cast<uintptr_t>(bottom_);
    if (bottom_ != nullptr && unused < size_) {
      Syscall(SYS_madvise, bottom_, unused, MADV_DONTNEED);
    }
  }

 private:
  size_t size_;
  char* bottom_ = nullptr;
};

namespace internal {

struct SpareStack {
  std::atomic<bool> taken = false;  // Setting it confers the stack.
  SideStack stack{64 << 10};
};
inline constinit SpareStack spare_stacks[32];

}  // namespace internal

// As SideStack::Call, for any number of threads at once. It needs about a
// hundred bytes of the caller's stack.
template <typename Function>
bool CallOnSpareStack(Function function) {
  for (internal::SpareStack& spare : internal::spare_stacks) {
    if (spare.taken.exchange(true, std::memory_order_acquire)) continue;
    const bool called = spare.stack.Call([&] {
      function();
      spare.stack.ReleaseUnused();
    });
    spare.taken.store(false, std::memory_order_release);
    return called;
  }
  return false;
}

}  // namespace heldmem

#endif  // BASE_SIDE_STACK_H_

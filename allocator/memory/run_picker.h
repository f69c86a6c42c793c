// Picks ever fewer items of a list of unknown length, each to stand for the run
// that it lies in: about 600 of 4,000, and 1,700 of a million. Zeros are a new
// one.

#ifndef HELDMEM_ALLOCATOR_MEMORY_RUN_PICKER_H_
#define HELDMEM_ALLOCATOR_MEMORY_RUN_PICKER_H_

#include <cstdint>

#include "base/hash_index.h"

namespace heldmem {

class RunPicker {
 public:
  // How many items the next one stands for; 0 to pass it over.
  uint32_t Next() {
    const uint32_t length = 1U << runs_ / kRunsPerDoubling;
    // Its place varies, since a program's files may come in a pattern.
    const bool is_picked = place_ == (SpreadBits(runs_) >> 32) * length >> 32;
    if (++place_ == length) place_ = 0, ++runs_;
    return is_picked ? length : 0;
  }

 private:
  static constexpr uint32_t kRunsPerDoubling = 128;

  uint32_t runs_ = 0;
  uint32_t place_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_RUN_PICKER_H_

// Tells call sites apart, mostly without walking the stack: it remembers where
// the innermost return addresses lay the last time that the stack pointer had
// this value, and hashes what is there now. Other frames can add up to the same
// pointer, so it trusts only a hash that a walk has given before.
//
// Any thread may use it without a lock. Its atomics order nothing: a race gives
// a useless hash, and the stack is read in a way that cannot fault.

#ifndef HELDMEM_UNWIND_CALL_PATH_HASH_H_
#define HELDMEM_UNWIND_CALL_PATH_HASH_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "unwind/code_map.h"

namespace heldmem {

class CallPathHasher {
 public:
  static constexpr uint64_t kUnknown = 0;

  uint64_t Hash(CodeMap& code);

 private:
  static constexpr size_t kFrames = 16;
  static constexpr int kShapeBits = 8;
  static constexpr int kWalkedBits = 8;

  struct Shape {
    std::atomic<uintptr_t> stack_pointer;
    std::atomic<uint32_t> offsets[kFrames];  // 0 after the last.
  };

  static void Learn(CodeMap& code, uintptr_t stack_pointer, Shape& shape);
  static uint64_t HashAlong(const Shape& shape, uintptr_t stack_pointer);

  std::atomic<uint64_t>& WalkedSlot(uint64_t hash) {
    return walked_[hash >> (64 - kWalkedBits)];
  }

  Shape shapes_[1 << kShapeBits] = {};
  std::atomic<uint64_t> walked_[1 << kWalkedBits] = {};
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_CALL_PATH_HASH_H_

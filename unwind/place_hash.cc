#include "unwind/place_hash.h"

#include <bit>

#include "base/hash_index.h"
#include "unwind/stack_reader.h"
#include "unwind/stack_walker.h"

namespace heldmem {

[[gnu::noinline]] void PlaceHasher::Learn(CodeMap& code,
                                          uintptr_t stack_pointer,
                                          Shape& shape) {
  uintptr_t slots[kFrames];
  const size_t count = FindReturnAddresses(code, slots);
  for (size_t i = 0; i < kFrames; ++i) {
    const uintptr_t offset = i < count ? slots[i] - stack_pointer : 0;
    shape.offsets[i].store(offset <= UINT32_MAX ? offset : 0,
                           std::memory_order_relaxed);
  }
  shape.stack_pointer.store(stack_pointer, std::memory_order_relaxed);
}

[[gnu::noinline]] uint64_t PlaceHasher::Hash(CodeMap& code) {
  uintptr_t stack_pointer;
  asm("mov %%rsp, %0" : "=r"(stack_pointer));
  uint64_t hash = SpreadBits(stack_pointer);
  Shape& shape = shapes_[hash >> (64 - kShapeBits)];
  if (shape.stack_pointer.load(std::memory_order_relaxed) != stack_pointer) {
    Learn(code, stack_pointer, shape);
  }
  if (shape.offsets[0].load(std::memory_order_relaxed) == 0) return kUnknown;
  StackReader stack(stack_pointer);
  for (const std::atomic<uint32_t>& slot : shape.offsets) {
    const uint32_t offset = slot.load(std::memory_order_relaxed);
    uintptr_t address;
    if (offset == 0 || !stack.ReadOwn(stack_pointer + offset, &address)) break;
    hash = std::rotl(hash, 11) ^ address;
  }
  return SpreadBits(hash ^ hash >> 32);
}

}  // namespace heldmem

#include "unwind/call_path_hash.h"

#include <bit>
#include <span>

#include "base/hash_index.h"
#include "platform/cpu.h"
#include "unwind/stack_reader.h"
#include "unwind/stack_walker.h"

namespace heldmem {

void CallPathHasher::Learn(CodeMap& code, uintptr_t stack_pointer,
                           Shape& shape) {
  uintptr_t slots[kFrames];
  std::span<const uintptr_t> found(slots, FindReturnAddresses(code, slots));
  // The walk's own frames are gone by now.
  while (!found.empty() && found.front() <= stack_pointer) {
    found = found.subspan(1);
  }
  for (size_t i = 0; i < kFrames; ++i) {
    const uintptr_t offset = i < found.size() ? found[i] - stack_pointer : 0;
    shape.offsets[i].store(offset <= UINT32_MAX ? offset : 0,
                           std::memory_order_relaxed);
  }
  shape.stack_pointer.store(stack_pointer, std::memory_order_relaxed);
}

uint64_t CallPathHasher::HashAlong(const Shape& shape,
                                   uintptr_t stack_pointer) {
  if (shape.offsets[0].load(std::memory_order_relaxed) == 0) return kUnknown;
  const StackReader stack(stack_pointer);
  uint64_t hash = SpreadBits(stack_pointer);
  for (const std::atomic<uint32_t>& slot : shape.offsets) {
    const uint64_t offset = slot.load(std::memory_order_relaxed);
    uintptr_t address;
    if (offset == 0 || !stack.ReadOwn(stack_pointer + offset, &address)) break;
    hash = std::rotl(hash, 11) ^ (address + (offset << 40));
  }
  return SpreadBits(hash ^ hash >> 32);
}

[[gnu::noinline]] uint64_t CallPathHasher::Hash(CodeMap& code) {
  const uintptr_t stack_pointer = cpu::StackPointer();
  Shape& shape = shapes_[SpreadBits(stack_pointer) >> (64 - kShapeBits)];
  if (shape.stack_pointer.load(std::memory_order_relaxed) == stack_pointer) {
    const uint64_t hash = HashAlong(shape, stack_pointer);
    if (hash == kUnknown ||
        WalkedSlot(hash).load(std::memory_order_relaxed) == hash) {
      return hash;
    }
  }
  Learn(code, stack_pointer, shape);
  const uint64_t hash = HashAlong(shape, stack_pointer);
  WalkedSlot(hash).store(hash, std::memory_order_relaxed);
  return hash;
}

}  // namespace heldmem

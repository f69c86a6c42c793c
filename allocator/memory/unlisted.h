// Recognises, by its contents, the anonymous memory that libc maps without our
// seeing it: glibc's heaps, its separately mapped blocks, and thread stacks.

#ifndef HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_
#define HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_

#include <cstdint>

#include "allocator/memory/residency.h"
#include "platform/address_range.h"

namespace heldmem {

struct Unlisted {
  enum class Kind : uint8_t { kHeap, kDirectBlock, kStack, kOther };

  Kind kind;
  AddressRange range;
};

class UnlistedMemory {
 public:
  explicit UnlistedMemory(Residency& residency) : residency_(residency) {}

  // What `range` starts with. The piece is never empty.
  Unlisted Identify(AddressRange range);

 private:
  bool IsStack(AddressRange range);
  AddressRange FindDirectBlock(AddressRange range, uintptr_t limit);

  Residency& residency_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_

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

  // Call it before each region. No more pages are read than is in proportion to
  // this, though a page of zeros or one that we cannot ask about seems
  // resident.
  void AllowFor(uint64_t resident_bytes);

  // What `range` starts with. The piece is never empty.
  Unlisted Identify(AddressRange range);

 private:
  bool IsStack(AddressRange range);
  uintptr_t NextToRead(AddressRange range);
  AddressRange FindDirectBlock(AddressRange range, uintptr_t limit);
  AddressRange FindHeap(AddressRange range);

  Residency& residency_;
  uint64_t pages_left_ = 1 << 14;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_

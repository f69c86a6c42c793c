// Recognises, by its contents, the anonymous memory that libc maps without our
// seeing it: glibc's heaps, its separately mapped blocks, and thread stacks.
//
// The kernel's regions say little about these. It merges neighbours, and
// madvise or mprotect splits one block into several.

#ifndef HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_
#define HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_

#include <cstdint>

#include <optional>
#include "allocator/memory/residency.h"
#include "platform/address_range.h"

namespace heldmem {

struct Unlisted {
  enum class Kind : uint8_t { kHeap, kDirectBlock, kStack, kOther };

  Kind kind;
  AddressRange range;
  // For a stack: its control block says where it starts.
  bool is_bounded = false;
};

struct ThreadStack {
  uintptr_t start = 0;  // 0 if that is not known.
  uintptr_t control_block = 0;
};

// If a thread's stack ends at `end`.
std::optional<ThreadStack> StackEndingAt(uintptr_t end, Residency& residency);

// Whether a mapping that we did see is a thread's stack all the same.
bool IsStackThatLibcMapped(AddressRange mapping, Residency& residency);

class UnlistedMemory {
 public:
  class Receiver {
   public:
    virtual void AddUnlisted(const Unlisted& piece) = 0;

   protected:
    ~Receiver() = default;
  };

  // See AllocatorStatistics for `scattered_top_end`.
  UnlistedMemory(Residency& residency, uintptr_t scattered_top_end,
                 Receiver& receiver)
      : residency_(residency),
        scattered_top_end_(scattered_top_end),
        receiver_(receiver) {}

  // Call it before each region. No more pages are read than is in proportion to
  // this, though a page of zeros or one that we cannot ask about seems
  // resident.
  void AllowFor(uint64_t resident_bytes);

  // Gives the receiver all of `range`, in pieces and in no particular order.
  // Each thread's stack is one piece. Ranges must come in order of address. A
  // block that starts in this one may go on in later ones, as far as `reach`.
  void Divide(AddressRange range, uintptr_t reach);

 private:
  void Give(Unlisted::Kind kind, AddressRange range);
  void DivideBetweenHeaps(AddressRange range, uintptr_t reach);
  void DivideBetweenBlocks(AddressRange range);
  uintptr_t TakeStacks(AddressRange range, bool only_if_bounded);

  uintptr_t NextToRead(AddressRange range);
  Unlisted FindDirectBlock(AddressRange range, uintptr_t reach);
  AddressRange FindHeap(AddressRange range);
  AddressRange FindScatteredHeap(AddressRange range);

  Residency& residency_;
  const uintptr_t scattered_top_end_;
  Receiver& receiver_;
  uint64_t pages_left_ = 1 << 14;
  Unlisted last_block_ = {};  // Whole, wherever the ranges end.
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_UNLISTED_H_

// The header of a chunk of glibc's, and how to read one while the program
// changes, trims or unmaps its heap. What is read may be stale or garbage.

#ifndef HELDMEM_ALLOCATOR_BACKEND_GLIBC_CHUNK_H_
#define HELDMEM_ALLOCATOR_BACKEND_GLIBC_CHUNK_H_

#include <cstdint>
#include <cstring>

#include "platform/page.h"

namespace heldmem {

struct Chunk {
  static constexpr uint64_t kPreviousInUse = 1;
  static constexpr uint64_t kOwnMapping = 2;
  static constexpr uint64_t kSecondaryArena = 4;
  static constexpr uint64_t kAlignment = 16;
  static constexpr uint64_t kSmallest = 32;

  uint64_t previous_size;  // If that chunk is in a bin.
  uint64_t size_and_flags;
  // If this one is free.
  uintptr_t forward;
  uintptr_t back;

  uint64_t size() const { return size_and_flags & ~uint64_t{7}; }
  bool IsPlausible() const {
    return size() >= kSmallest && size() % kAlignment == 0 &&
           (size_and_flags & kOwnMapping) == 0;
  }

  // For a chunk at the start of a page: the size of the mapping that it has to
  // itself, or 0. From glibc 2.43 the size leaves out a header at the end, and
  // the word before it may mark huge pages.
  uint64_t SizeOfOwnMapping() const {
    if (previous_size > 1 || (size_and_flags & 7) != kOwnMapping) return 0;
    const uint64_t whole = size() + (size() % PageSize() == 0 ? 0 : kAlignment);
    return whole % PageSize() == 0 ? whole : 0;
  }

  bool MayStartMainHeap() const {
    return previous_size == 0 && IsPlausible() && size() < uint64_t{1} << 36 &&
           (size_and_flags & 7) == kPreviousInUse;
  }

  // Whether this is two bare headers, which close a piece of the main arena.
  bool IsFence() const {
    return (size_and_flags | kPreviousInUse) == back &&
           back == (kAlignment | kPreviousInUse);
  }
};

// From glibc 2.32, the link of a chunk in a fast bin is mixed with its address.
bool FastLinksAreScrambled();
inline uintptr_t Unscramble(uintptr_t chunk, uintptr_t forward) {
  return forward ^ ((chunk + offsetof(Chunk, forward)) >> 12);
}

// Reads through the kernel, so nothing faults, and pages that are shared with a
// forked relative stay shared. What is not mapped comes as zeros.
class ChunkReader {
 public:
  // Straight from the heap.
  static Chunk ReadFresh(uintptr_t address);

  // From a copy of the page, if the last chunk was near.
  Chunk Read(uintptr_t address) {
    if (!HasCopy(address) && !Copy(address)) return ReadFresh(address);
    Chunk chunk;
    memcpy(&chunk, copy_ + (address - copy_start_), sizeof chunk);
    return chunk;
  }
  bool HasCopy(uintptr_t address) const {
    return address - copy_start_ <= sizeof copy_ - sizeof(Chunk);
  }
  void DropCopy() { copy_start_ = kNowhere; }

 private:
  static constexpr uintptr_t kNowhere = uintptr_t{1} << 63;

  bool Copy(uintptr_t address);

  uintptr_t last_miss_ = kNowhere;
  uintptr_t copy_start_ = kNowhere;
  char copy_[kSmallestPageSize];
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_GLIBC_CHUNK_H_

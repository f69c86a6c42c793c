// How many bytes of each page are free. No page has more than its size, so a
// large chunk that is added twice counts once. The map takes two bytes for a
// page, and next to nothing for the inside of a huge chunk.

#ifndef HELDMEM_ALLOCATOR_BACKEND_FREE_MAP_H_
#define HELDMEM_ALLOCATOR_BACKEND_FREE_MAP_H_

#include <cstdint>

#include "base/sparse_array.h"
#include "platform/address_range.h"

namespace heldmem {

class FreeMap {
 public:
  FreeMap() = default;
  ~FreeMap();
  FreeMap(const FreeMap&) = delete;
  FreeMap& operator=(const FreeMap&) = delete;

  // Returns the bytes that were new.
  uint64_t Add(AddressRange chunk);
  // `pages` is a whole heap.
  void Remove(AddressRange pages);

  uint64_t InPage(uintptr_t page) const;
  bool out_of_memory() const { return out_of_memory_; }

 private:
  // Free chunks are multiples of it, and a page has fewer than 2^16.
  static constexpr uint64_t kGrain = 8;
  static constexpr int kSpanBits = 9;
  static constexpr uint64_t kSpanPages = 1 << kSpanBits;

  bool IsFree(uint64_t span) const;
  uint64_t AddSpan(uint64_t span);
  uint64_t AddToPages(uint64_t span, AddressRange part);

  SparseArray<uint16_t, kSpanBits> grains_;  // By page.
  // By span. One that is set has nothing in `grains_`.
  SparseArray<bool, 10> free_spans_;
  // Neighbouring chunks tend to come together.
  uint64_t last_span_ = UINT64_MAX;
  uint16_t* last_grains_ = nullptr;
  bool out_of_memory_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_FREE_MAP_H_

// Reads a runtime's memory without trusting any address: what is not mapped
// reads as zeros.
//
// What a sound frame of the calling thread refers to cannot be freed, so only a
// misread frame leads anywhere else. To ask the kernel about every page of
// every walk would cost more than the walk, so its answer is kept for 16 ms: no
// longer than a preempted thread may take between asking and reading.

#ifndef HELDMEM_UNWIND_GUARDED_READER_H_
#define HELDMEM_UNWIND_GUARDED_READER_H_

#include <atomic>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/clock.h"
#include "base/hash_index.h"
#include "platform/page.h"

namespace heldmem {

// For one walk.
class GuardedReader {
 public:
  template <typename T = uintptr_t>
  T Read(uintptr_t address) const {
    T value = {};
    if (CanRead(address, sizeof value)) {
      memcpy(&value, reinterpret_cast<const void*>(address), sizeof value);
    }
    return value;
  }

  // Empty if it is not mapped.
  std::string_view Bytes(uintptr_t address, uint16_t size) const {
    if (size == 0 || !CanRead(address, size)) return "";
    return {reinterpret_cast<const char*>(address), size};
  }

 private:
  static constexpr int kTickBits = 20, kPairBits = 10;
  static constexpr uint64_t kTickMillis = 16;

  bool CanRead(uintptr_t address, uint16_t size) const {
    const uint64_t first = address / kSmallestPageSize;
    const uint64_t last = (address + size - 1) / kSmallestPageSize;
    return (first == last && IsNoted(first)) || Probe(first, last);
  }

  // A page may be in either slot of a pair, lest two busy ones evict each
  // other.
  static std::atomic<uint64_t>* SlotsOf(uint64_t page) {
    return readable_[SpreadBits(page) >> (64 - kPairBits)];
  }

  uint64_t NoteOf(uint64_t page) const { return page << kTickBits | tick_; }

  bool IsNoted(uint64_t page) const {
    const std::atomic<uint64_t>* slots = SlotsOf(page);
    return page >> (64 - kTickBits) == 0 &&
           (slots[0].load(std::memory_order_relaxed) == NoteOf(page) ||
            slots[1].load(std::memory_order_relaxed) == NoteOf(page));
  }

  [[gnu::noinline]] bool Probe(uint64_t first, uint64_t last) const {
    for (uint64_t page = first; page <= last; ++page) {
      if (IsNoted(page)) continue;
      if (!IsReadable(page * kSmallestPageSize)) return false;
      std::atomic<uint64_t>* slots = SlotsOf(page);
      slots[1].store(slots[0].load(std::memory_order_relaxed),
                     std::memory_order_relaxed);
      slots[0].store(NoteOf(page), std::memory_order_relaxed);
    }
    return first <= last;
  }

  // Each is a page and the tick in which it was readable. They order nothing.
  static inline constinit std::atomic<uint64_t> readable_[1 << kPairBits][2] =
      {};

  // Never 0, which an empty slot would match.
  const uint64_t tick_ =
      CoarseMillis() / kTickMillis % ((1 << kTickBits) - 1) + 1;
};

}  // namespace heldmem

#endif  // HELDMEM_UNWIND_GUARDED_READER_H_

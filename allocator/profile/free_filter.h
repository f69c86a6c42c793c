// Lets free dismiss nearly every address without a lock or a write. Any thread
// may read it; LiveTable, under its lock, keeps it true to the recorded
// addresses.
//
// Addresses fall into cells of about 100 bytes, which are wound round a table
// of one byte each. Neighbours stay neighbours, so the program needs about a
// hundredth as much cache for the filter as for the blocks that it frees,
// however large the table.

#ifndef HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_
#define HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "base/hash_index.h"
#include "platform/cpu.h"

namespace heldmem {

class FreeFilter {
 public:
  // A byte is one of these, or the fingerprint of its cells' only address.
  // Zero is the cautious answer, so an outgrown table can be given back to the
  // kernel under a reader that is still using it: its mask then reads 0 too,
  // and selects a byte of the same page.
  static constexpr uint8_t kSeveral = 0;
  static constexpr uint8_t kEmpty = 0xff;

  // Steps of so many bytes leave out no cell.
  static constexpr uintptr_t kLessThanCell = 96;

  struct Table {
    uint32_t mask;  // The number of bytes that follow, less one.

    size_t size() const { return size_t{mask} + 1; }
    std::atomic<uint8_t>* bytes() {
      return reinterpret_cast<std::atomic<uint8_t>*>(this + 1);
    }
    std::atomic<uint8_t>& At(uintptr_t address) {
      return bytes()[CellOf(address) & mask];
    }
  };

  static uint32_t CellOf(uintptr_t address) {
    return address * kCellsPerByte >> 32;
  }

  static uint8_t Fingerprint(uintptr_t address) {
    return 1 + ((SpreadBits(address) >> 56) * 254 >> 8);
  }

  // The fast path.
  [[gnu::always_inline]] bool MayHold(const void* block) const {
    const uint32_t cell = CellOf(reinterpret_cast<uintptr_t>(block));
    return __builtin_expect(cpu::MaskedByteDiffers<kEmpty>(table_, cell),
                            false);
  }

  // A closer look, which leaves about 1 in 1,000 of the other addresses.
  bool LikelyHolds(const void* block) const {
    const auto address = reinterpret_cast<uintptr_t>(block);
    const uint8_t value = table_.load(std::memory_order_acquire)
                              ->At(address)
                              .load(std::memory_order_relaxed);
    return value == kSeveral || value == Fingerprint(address);
  }

  // Null until a table is published.
  Table* table() const {
    Table* table = table_.load(std::memory_order_acquire);
    return table == &placeholder.table ? nullptr : table;
  }
  void Publish(Table* table) { table_.store(table, std::memory_order_release); }

 private:
  // In units of 2^-32. It is 1/64 over the golden ratio, so that blocks and
  // heaps that lie a power of two apart do not share their bytes.
  static constexpr uint64_t kCellsPerByte = 0x9e3779b9 / 64 | 1;

  // Gives readers one empty byte before anything is recorded.
  struct Placeholder {
    Table table;
    std::atomic<uint8_t> byte;
  };
  static constinit inline Placeholder placeholder = {{0}, kEmpty};

  // Publishes a table once it is filled.
  std::atomic<Table*> table_ = &placeholder.table;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_

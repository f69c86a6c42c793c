#ifndef HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_
#define HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_

#include <atomic>
#include <cstdint>

#include "base/hash_index.h"
#include "base/packed_table.h"

namespace heldmem {

// Lets free dismiss nearly every address without a lock or a write. It has one
// byte for each range of address hashes. Any thread may read it; LiveTable,
// under its lock, keeps it true to the recorded addresses.
class FreeFilter {
 public:
  // A byte is one of these, or the fingerprint of the range's only address.
  // Zero is the cautious answer, so an outgrown table can be given back to the
  // kernel under a reader that is still using it.
  static constexpr uint8_t kSeveral = 0;
  static constexpr uint8_t kEmpty = 0xff;

  using Table = PackedTable<std::atomic<uint8_t>>;

  static uint64_t Hash(uintptr_t address) { return SpreadBits(address); }

  static uint8_t Fingerprint(uint64_t hash) {
    return 1 + ((hash >> 20 & 0xff) * 254 >> 8);
  }

  // The fast path. Written out because compilers do not fold an atomic load
  // into a comparison.
  [[gnu::always_inline]] bool MayHold(const void* block) const {
    bool occupied;
    uint64_t index = Hash(reinterpret_cast<uintptr_t>(block));
    asm("mov %2, %%rcx\n"
        "shr %%cl, %0\n"
        "cmpb %3, (%%rcx, %0)"
        : "+r"(index), "=@ccne"(occupied)
        : "m"(table_), "i"(kEmpty)
        : "rcx");
    return __builtin_expect(occupied, false);
  }

  // A closer look, which leaves about 1 in 1,000 of the other addresses.
  bool LikelyHolds(const void* block) const {
    const Table table = this->table();
    if (!table) return false;
    const uint64_t hash = Hash(reinterpret_cast<uintptr_t>(block));
    const uint8_t value = table.At(hash).load(std::memory_order_relaxed);
    return value == kSeveral || value == Fingerprint(hash);
  }

  // Converts to false until a table is published.
  Table table() const {
    const Table table = table_.load(std::memory_order_acquire);
    return table.bits() == 1 ? Table() : table;
  }
  void Publish(Table table) { table_.store(table, std::memory_order_release); }

 private:
  // Gives MayHold two empty bytes to read before anything is recorded.
  struct Placeholder {
    alignas(64) char bytes[65] = {};
    constexpr Placeholder() {
      bytes[63] = bytes[64] = static_cast<char>(kEmpty);
    }
  };
  static constinit Placeholder placeholder;

  // Publishes a table once it is filled.
  std::atomic<Table> table_ = Table(placeholder.bytes, 1);
};

constinit inline FreeFilter::Placeholder FreeFilter::placeholder;

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_FREE_FILTER_H_

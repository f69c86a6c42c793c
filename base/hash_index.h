// Finds elements of an array that only grows, by a hash whose top bits are well
// mixed. For one thread at a time, and whole after any prefix of its stores.

#ifndef HELDMEM_BASE_HASH_INDEX_H_
#define HELDMEM_BASE_HASH_INDEX_H_

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "base/pages.h"

namespace heldmem {

// Spreads a key's bits into the top bits of the result.
constexpr uint64_t SpreadBits(uint64_t key) { return key * 0x9e3779b97f4a7c15; }

class HashIndex {
 public:
  // The first id added with `hash` for which `matches(id)` holds.
  template <typename Matches>
  std::optional<uint32_t> Find(uint64_t hash, Matches matches) const {
    if (table_ == nullptr) return std::nullopt;
    for (size_t i = table_->Home(hash);; i = table_->Next(i)) {
      const Slot slot = table_->slots()[i];
      if (slot == 0) return std::nullopt;
      if (slot >> 32 == hash >> 32 && matches(IdOf(slot))) return IdOf(slot);
    }
  }

  [[nodiscard]] bool Add(uint64_t hash, uint32_t id);
  void Clear();

 private:
  // The top half of the hash, then the id plus one. Zero is an empty slot.
  using Slot = uint64_t;

  struct Table {
    size_t capacity;  // A power of two; the slots follow.
    size_t used;

    Slot* slots() { return reinterpret_cast<Slot*>(this + 1); }
    size_t Home(uint64_t hash) const {
      return hash >> (64 - std::countr_zero(capacity));
    }
    size_t Next(size_t i) const { return (i + 1) & (capacity - 1); }
    void Put(Slot slot);
  };

  static uint32_t IdOf(Slot slot) { return static_cast<uint32_t>(slot) - 1; }
  static size_t BytesFor(size_t capacity) {
    return sizeof(Table) + capacity * sizeof(Slot);
  }
  bool Grow();

  Table* table_ = nullptr;
};

}  // namespace heldmem

#endif  // HELDMEM_BASE_HASH_INDEX_H_

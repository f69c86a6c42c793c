#include "base/hash_index.h"

#include <utility>

namespace heldmem {

void HashIndex::Table::Put(Slot slot) {
  size_t i = Home(slot);
  while (slots()[i] != 0) i = Next(i);
  ++used;
  slots()[i] = slot;
}

bool HashIndex::Add(uint64_t hash, uint32_t id) {
  const bool full =
      table_ == nullptr || 4 * table_->used >= 3 * table_->capacity;
  if (full && !Grow()) return false;
  OrderStores();
  table_->Put((hash >> 32 << 32) | (id + 1));
  return true;
}

void HashIndex::Clear() {
  Table* table = std::exchange(table_, nullptr);
  if (table != nullptr) UnmapPages(table, BytesFor(table->capacity));
}

bool HashIndex::Grow() {
  const size_t capacity = table_ == nullptr ? 256 : 2 * table_->capacity;
  auto* grown = static_cast<Table*>(MapPages(BytesFor(capacity)));
  if (grown == nullptr) return false;
  grown->capacity = capacity;
  for (size_t i = 0; table_ != nullptr && i < table_->capacity; ++i) {
    if (table_->slots()[i] != 0) grown->Put(table_->slots()[i]);
  }
  OrderStores();
  Table* old = std::exchange(table_, grown);
  if (old != nullptr) UnmapPages(old, BytesFor(old->capacity));
  return true;
}

}  // namespace heldmem

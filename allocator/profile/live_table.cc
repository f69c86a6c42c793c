#include "allocator/profile/live_table.h"

#include <algorithm>
#include <cstring>

#include "base/check.h"

namespace heldmem {
namespace {

// A filter that is small beside the caches can afford to be sparser.
constexpr size_t kFirstFilterSize = 2 << 10, kSmallFilterSize = 128 << 10;
constexpr uint64_t kSmallFilterFactor = 8;
constexpr size_t kMostFilterSize = size_t{1} << 32;

uint8_t WithAddress(uint8_t value, uintptr_t address) {
  const uint8_t fingerprint = FreeFilter::Fingerprint(address);
  return value == FreeFilter::kEmpty || value == fingerprint
             ? fingerprint
             : FreeFilter::kSeveral;
}

void Mark(FreeFilter::Table& table, uintptr_t address) {
  std::atomic<uint8_t>& byte = table.At(address);
  byte.store(WithAddress(byte.load(std::memory_order_relaxed), address),
             std::memory_order_relaxed);
}

}  // namespace

RecordId LiveTable::Add(const LiveBlock& block) {
  const uint64_t least = uint64_t{blocks_.linked()} * filter_density_;
  if (filter_.table() == nullptr ||
      filter_.table()->size() <=
          std::max(least, std::min(least * kSmallFilterFactor,
                                   kSmallFilterSize - 1))) {
    GrowFilter();
  }
  const RecordId id = filter_.table() == nullptr ? kNoRecord : blocks_.Claim();
  if (id == kNoRecord) return kNoRecord;
  LiveBlock vacant = block;
  vacant.state = LiveBlock::State::kVacant;
  blocks_[id] = vacant;
  OrderStores();
  ChangeState(id, block.state);
  return id;
}

RecordId LiveTable::Find(uintptr_t address, LiveBlock::State state) const {
  RecordId id = blocks_.First(LiveBlock::Hash(address));
  while (id != kNoRecord &&
         (blocks_[id].address != address || blocks_[id].state != state)) {
    id = blocks_[id].next;
  }
  return id;
}

void LiveTable::ChangeState(RecordId id, LiveBlock::State state) {
  LiveBlock& block = blocks_[id];
  if (block.indexed()) {
    HELDMEM_CHECK(filter_.LikelyHolds(reinterpret_cast<void*>(block.address)));
    blocks_.Unlink(id);
    RefreshFilter(block.address);
  }
  block.state = state;
  OrderStores();
  if (block.vacant()) blocks_.Recycle(id);
  if (block.indexed()) {
    blocks_.Link(id);
    Mark(*filter_.table(), block.address);
  }
}

void LiveTable::RefreshFilter(uintptr_t address) {
  FreeFilter::Table& table = *filter_.table();
  // One chain holds all of a byte's addresses, unless the filter could not
  // grow. Then the byte stays as it is, which is cautious.
  if (blocks_.bucket_count() > table.size()) return;
  uint8_t value = FreeFilter::kEmpty;
  for (RecordId id = blocks_.First(LiveBlock::Hash(address)); id != kNoRecord;
       id = blocks_[id].next) {
    if (&table.At(blocks_[id].address) == &table.At(address)) {
      value = WithAddress(value, blocks_[id].address);
    }
  }
  table.At(address).store(value, std::memory_order_relaxed);
}

void LiveTable::Fill(FreeFilter::Table& table) const {
  for (RecordId id = 1; id < blocks_.end(); ++id) {
    if (blocks_[id].indexed()) Mark(table, blocks_[id].address);
  }
}

void LiveTable::GrowFilter() {
  using Table = FreeFilter::Table;
  Table* old = filter_.table();
  const size_t size = old == nullptr ? kFirstFilterSize : 2 * old->size();
  if (size > kMostFilterSize) return;
  auto* grown = static_cast<Table*>(MapPages(sizeof(Table) + size));
  if (grown == nullptr) return;
  grown->mask = size - 1;
  memset(static_cast<void*>(grown->bytes()), FreeFilter::kEmpty, size);
  Fill(*grown);
  filter_.Publish(grown);
  if (old != nullptr) RetirePages(old, sizeof(Table) + old->size());
}

void LiveTable::Repair() {
  blocks_.Rebuild();
  if (filter_.table() != nullptr) Fill(*filter_.table());
}

}  // namespace heldmem

#include "allocator/profile/live_table.h"

#include <cstring>

namespace heldmem {
namespace {

constexpr int kFirstFilterBits = 14;

uint8_t WithAddress(uint8_t value, uint64_t hash) {
  const uint8_t fingerprint = FreeFilter::Fingerprint(hash);
  return value == FreeFilter::kEmpty || value == fingerprint
             ? fingerprint
             : FreeFilter::kSeveral;
}

void Mark(FreeFilter::Table table, uint64_t hash) {
  std::atomic<uint8_t>& byte = table.At(hash);
  byte.store(WithAddress(byte.load(std::memory_order_relaxed), hash),
             std::memory_order_relaxed);
}

}  // namespace

RecordId LiveTable::Add(const LiveBlock& block) {
  if (uint64_t{blocks_.linked()} * filter_density_ >=
      filter_.table().items().size()) {
    GrowFilter();
  }
  const RecordId id = filter_.table() ? blocks_.Claim() : kNoRecord;
  if (id == kNoRecord) return kNoRecord;
  LiveBlock vacant = block;
  vacant.state = LiveBlock::State::kVacant;
  blocks_[id] = vacant;
  OrderStores();
  ChangeState(id, block.state);
  return id;
}

RecordId LiveTable::Find(uintptr_t address, LiveBlock::State state) const {
  RecordId id = blocks_.First(FreeFilter::Hash(address));
  while (id != kNoRecord &&
         (blocks_[id].address != address || blocks_[id].state != state)) {
    id = blocks_[id].next;
  }
  return id;
}

void LiveTable::ChangeState(RecordId id, LiveBlock::State state) {
  LiveBlock& block = blocks_[id];
  if (block.indexed()) {
    blocks_.Unlink(id);
    RefreshFilter(block.hash());
  }
  block.state = state;
  OrderStores();
  if (block.vacant()) blocks_.Recycle(id);
  if (block.indexed()) {
    blocks_.Link(id);
    Mark(filter_.table(), block.hash());
  }
}

void LiveTable::RefreshFilter(uint64_t hash) {
  const FreeFilter::Table table = filter_.table();
  // One chain holds all of a byte's addresses, unless the filter could not
  // grow. Then the byte stays as it is, which is cautious.
  if (blocks_.bucket_bits() > table.bits()) return;
  uint8_t value = FreeFilter::kEmpty;
  for (RecordId id = blocks_.First(hash); id != kNoRecord;
       id = blocks_[id].next) {
    if (table.IndexOf(blocks_[id].hash()) == table.IndexOf(hash)) {
      value = WithAddress(value, blocks_[id].hash());
    }
  }
  table.At(hash).store(value, std::memory_order_relaxed);
}

void LiveTable::Fill(FreeFilter::Table table) const {
  for (RecordId id = 1; id < blocks_.end(); ++id) {
    if (blocks_[id].indexed()) Mark(table, blocks_[id].hash());
  }
}

void LiveTable::GrowFilter() {
  const FreeFilter::Table old = filter_.table();
  const auto grown =
      FreeFilter::Table::Map(old ? old.bits() + 1 : kFirstFilterBits);
  if (!grown) return;
  memset(static_cast<void*>(grown.items().data()), FreeFilter::kEmpty,
         grown.items().size());
  Fill(grown);
  filter_.Publish(grown);
  old.Retire();
}

void LiveTable::Repair() {
  blocks_.Rebuild();
  if (filter_.table()) Fill(filter_.table());
}

}  // namespace heldmem

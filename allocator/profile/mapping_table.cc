#include "allocator/profile/mapping_table.h"

#include <utility>

#include "base/hash_index.h"

namespace heldmem {
namespace {

uint64_t Priority(RecordId id) { return SpreadBits(SpreadBits(id) >> 29); }

}  // namespace

bool MappingTable::Insert(const DirectMapping& mapping) {
  if (first_vacant_ == kNoRecord) {
    if ((nodes_.size() == 0 && !nodes_.Append({})) || !nodes_.Append({})) {
      return false;
    }
    Recycle(nodes_.size() - 1);
  }
  const RecordId id = std::exchange(first_vacant_, nodes_[first_vacant_].left);
  nodes_[id].mapping = mapping;
  OrderStores();
  nodes_[id].live = true;
  Link(id);
  return true;
}

void MappingTable::Link(RecordId id) {
  const uintptr_t key = nodes_[id].mapping.range.start;
  const auto is_before = [&](RecordId other) {
    return nodes_[other].mapping.range.start < key;
  };
  RecordId* link = &root_;
  while (*link != kNoRecord && Priority(*link) > Priority(id)) {
    link = is_before(*link) ? &nodes_[*link].right : &nodes_[*link].left;
  }
  // Split what was there between the new node's two sides.
  RecordId* before = &nodes_[id].left;
  RecordId* after = &nodes_[id].right;
  for (RecordId rest = std::exchange(*link, id); rest != kNoRecord;) {
    RecordId*& side = is_before(rest) ? before : after;
    *side = rest;
    side = is_before(rest) ? &nodes_[rest].right : &nodes_[rest].left;
    rest = *side;
  }
  *before = *after = kNoRecord;
  ++size_;
}

const DirectMapping* MappingTable::FirstAfter(uintptr_t address) const {
  const DirectMapping* found = nullptr;
  for (RecordId id = root_; id != kNoRecord;) {
    const Node& node = nodes_[id];
    if (node.mapping.range.end > address) found = &node.mapping;
    id = node.mapping.range.end > address ? node.left : node.right;
  }
  return found;
}

void MappingTable::Remove(uintptr_t start) {
  RecordId* link = &root_;
  while (nodes_[*link].mapping.range.start != start) {
    Node& node = nodes_[*link];
    link = node.mapping.range.start < start ? &node.right : &node.left;
  }
  const RecordId id = *link;
  nodes_[id].live = false;
  OrderStores();
  // Merge its two sides into its place.
  RecordId before = nodes_[id].left, after = nodes_[id].right;
  while (before != kNoRecord && after != kNoRecord) {
    const bool take_before = Priority(before) > Priority(after);
    RecordId& taken = take_before ? before : after;
    *link = taken;
    link = take_before ? &nodes_[taken].right : &nodes_[taken].left;
    taken = *link;
  }
  *link = before != kNoRecord ? before : after;
  Recycle(id);
  --size_;
}

void MappingTable::Recycle(RecordId id) {
  nodes_[id].left = std::exchange(first_vacant_, id);
}

void MappingTable::Repair() {
  root_ = first_vacant_ = kNoRecord;
  size_ = 0;
  for (RecordId id = nodes_.size(); id-- > 1;) {
    nodes_[id].live ? Link(id) : Recycle(id);
  }
}

}  // namespace heldmem

// Disjoint address ranges, in order, for one thread at a time. A treap over
// records that are the truth, so that Repair can mend it as RecordTable does.

#ifndef HELDMEM_ALLOCATOR_PROFILE_MAPPING_TABLE_H_
#define HELDMEM_ALLOCATOR_PROFILE_MAPPING_TABLE_H_

#include <cstdint>

#include "allocator/profile/record_table.h"
#include "base/pages.h"
#include "platform/address_range.h"
#include "schema/figures.h"

namespace heldmem {

struct DirectMapping {
  AddressRange range;
  // The stack that mapped it last, and the one that first reserved its
  // addresses. Both are kNoRecord for the backend's own mappings.
  RecordId stack;
  RecordId origin;
  uint64_t born_millis = 0;
  schema::ResourceKind kind = schema::ResourceKind::kAnonymousMapping;
};

class MappingTable {
 public:
  // Nothing may lie in its range yet. False if there is no memory.
  [[nodiscard]] bool Insert(const DirectMapping& mapping);

  // The first mapping that ends after `address`, or null.
  const DirectMapping* FirstAfter(uintptr_t address) const;

  // Removes the mapping that starts at `start`.
  void Remove(uintptr_t start);

  uint32_t size() const { return size_; }

  void Repair();

 private:
  struct Node {
    DirectMapping mapping;
    RecordId left;  // Also links the vacant nodes.
    RecordId right;
    bool live;
  };

  void Link(RecordId id);
  void Recycle(RecordId id);

  StableVector<Node> nodes_;
  RecordId root_ = kNoRecord;
  RecordId first_vacant_ = kNoRecord;
  uint32_t size_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_MAPPING_TABLE_H_

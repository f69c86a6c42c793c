// A chained hash table of records that never move, for one thread at a time.
//
// The records are the truth. The chains and the list of vacant records derive
// from them, so Rebuild mends the table after any prefix of a change's stores.
// A Record has `RecordId next`, `uint64_t hash()`, `bool vacant()` and
// `bool indexed()`, and is vacant when zero.

#ifndef HELDMEM_ALLOCATOR_PROFILE_RECORD_TABLE_H_
#define HELDMEM_ALLOCATOR_PROFILE_RECORD_TABLE_H_

#include <cstdint>
#include <utility>

#include "base/check.h"
#include "base/packed_table.h"
#include "base/pages.h"

namespace heldmem {

using RecordId = uint32_t;
inline constexpr RecordId kNoRecord = 0;

template <typename Record>
class RecordTable {
 public:
  Record& operator[](RecordId id) const { return records_[id]; }

  // One past the highest id; ids start at 1.
  RecordId end() const { return records_.size(); }
  uint32_t linked() const { return linked_; }
  size_t bucket_count() const { return buckets_.items().size(); }

  // A vacant record that Link is sure to find room for, or kNoRecord.
  RecordId Claim() {
    if (linked_ >= buckets_.items().size() && !Grow() && !buckets_) {
      return kNoRecord;
    }
    if (first_vacant_ != kNoRecord) {
      return std::exchange(first_vacant_, records_[first_vacant_].next);
    }
    if (records_.size() == 0 && !records_.Append({})) return kNoRecord;
    return records_.Append({}) ? records_.size() - 1 : kNoRecord;
  }

  // Takes back a record that is vacant again, and not linked.
  void Recycle(RecordId id) {
    HELDMEM_CHECK(id != kNoRecord && records_[id].vacant());
    records_[id].next = std::exchange(first_vacant_, id);
  }

  // The first record of the chain that would hold `hash`.
  RecordId First(uint64_t hash) const {
    return buckets_ ? buckets_.At(hash) : kNoRecord;
  }

  void Link(RecordId id) {
    HELDMEM_CHECK(records_[id].indexed());
    records_[id].next = std::exchange(buckets_.At(records_[id].hash()), id);
    ++linked_;
  }

  void Unlink(RecordId id) {
    RecordId* link = &buckets_.At(records_[id].hash());
    for (; *link != id; link = &records_[*link].next) {
      HELDMEM_CHECK(*link != kNoRecord);
    }
    *link = records_[id].next;
    --linked_;
  }

  void Rebuild() {
    for (RecordId& bucket : buckets_.items()) bucket = kNoRecord;
    first_vacant_ = kNoRecord;
    linked_ = 0;
    for (RecordId id = end(); id-- > 1;) {
      if (records_[id].vacant()) Recycle(id);
      if (records_[id].indexed()) Link(id);
    }
  }

 private:
  static constexpr int kFirstBucketBits = 9;

  bool Grow() {
    const auto grown = PackedTable<RecordId>::Map(buckets_ ? buckets_.bits() + 1
                                                           : kFirstBucketBits);
    if (!grown) return false;
    const PackedTable<RecordId> old = std::exchange(buckets_, grown);
    OrderStores();
    old.Unmap();
    Rebuild();
    return true;
  }

  StableVector<Record> records_;
  PackedTable<RecordId> buckets_;
  RecordId first_vacant_ = kNoRecord;
  uint32_t linked_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_RECORD_TABLE_H_

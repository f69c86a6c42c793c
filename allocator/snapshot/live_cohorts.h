// Sums the live samples by stack and age, in memory that does not grow with the
// number of samples.

#ifndef HELDMEM_ALLOCATOR_SNAPSHOT_LIVE_COHORTS_H_
#define HELDMEM_ALLOCATOR_SNAPSHOT_LIVE_COHORTS_H_

#include <algorithm>
#include <cstdint>

#include "allocator/profile/estimate.h"
#include "allocator/profile/heap_profile.h"
#include "base/hash_index.h"
#include "base/pages.h"

namespace heldmem {

// The live samples of one stack that are of like age.
struct Cohort {
  RecordId stack;
  uint32_t next;  // Of the same stack, plus one; 0 after the last.
  uint64_t age_millis;
  uint64_t samples;
  Estimate held;
};

class LiveCohorts {
 public:
  LiveCohorts() = default;
  ~LiveCohorts() {
    cohorts_.Clear();
    index_.Clear();
  }
  LiveCohorts(const LiveCohorts&) = delete;
  LiveCohorts& operator=(const LiveCohorts&) = delete;

  // `extent` is what BeginRead returned. Returns 0 or an errno value.
  int Collect(HeapProfile& profile, const HeapProfile::Extent& extent,
              uint64_t now_millis);

  template <typename Visit>
  void ForEach(RecordId stack, Visit visit) const {
    if (stack >= first_.size()) return;
    for (uint32_t i = first_[stack]; i != 0; i = cohorts_[i - 1].next) {
      visit(cohorts_[i - 1]);
    }
  }

  uint64_t peak_age_millis() const { return AgeOf(peak_millis_); }

 private:
  uint64_t AgeOf(uint64_t millis) const {
    return now_millis_ - std::min(now_millis_, millis);
  }
  bool AddLayers(const LiveBlock& block, const BufferHistory& history);
  bool Add(RecordId stack, uint64_t born_millis, const Estimate& held);

  uint64_t now_millis_ = 0;
  uint64_t peak_millis_ = 0;

  StableVector<Cohort> cohorts_;
  HashIndex index_;
  MappedArray<uint32_t> first_;  // By stack, as Cohort::next.
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SNAPSHOT_LIVE_COHORTS_H_

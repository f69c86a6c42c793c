// Sums what is live by stack, kind and age, in memory that does not grow with
// the number of things.

#ifndef HELDMEM_ALLOCATOR_MEMORY_LIVE_COHORTS_H_
#define HELDMEM_ALLOCATOR_MEMORY_LIVE_COHORTS_H_

#include <algorithm>
#include <cstdint>

#include "allocator/profile/estimate.h"
#include "allocator/profile/heap_profile.h"
#include "base/hash_index.h"
#include "base/pages.h"

namespace heldmem {

struct CohortSource {
  RecordId stack;
  ResourceKind kind = {};     // Blocks have none.
  bool is_inherited = false;  // Add sets it.

  bool operator==(const CohortSource&) const = default;
};

// The live things of one source that are of like age.
struct Cohort {
  CohortSource source;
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

  // `extent` is what BeginRead returned. These are false if there is no memory.
  bool Begin(const HeapProfile::Extent& extent, uint64_t now_millis);
  bool Add(CohortSource source, uint64_t born_millis, const Estimate& held);
  // If `buffer` was grown, each part has the age of the step that added it.
  bool AddBuffer(HeapProfile& profile, CohortSource source,
                 const BufferHistories::Block& buffer, Estimate held);

  // Begins, and adds every sampled block. Returns 0 or an errno value.
  int Collect(HeapProfile& profile, const HeapProfile::Extent& extent,
              uint64_t now_millis);

  template <typename Visit>
  void ForEach(RecordId stack, Visit visit) const {
    if (stack >= first_.size()) return;
    for (uint32_t i = first_[stack]; i != 0; i = cohorts_[i - 1].next) {
      visit(cohorts_[i - 1]);
    }
  }
  bool Has(RecordId stack) const {
    return stack < first_.size() && first_[stack] != 0;
  }

  uint64_t peak_age_millis() const { return AgeOf(peak_millis_); }

 private:
  uint64_t AgeOf(uint64_t millis) const {
    return now_millis_ - std::min(now_millis_, millis);
  }

  uint64_t now_millis_ = 0;
  uint64_t peak_millis_ = 0;

  StableVector<Cohort> cohorts_;
  HashIndex index_;
  BufferHistory history_;        // Scratch space.
  MappedArray<uint32_t> first_;  // By stack, as Cohort::next.
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_LIVE_COHORTS_H_

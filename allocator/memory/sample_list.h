// The live samples in order of address. If there are very many, they are
// sampled again.

#ifndef HELDMEM_ALLOCATOR_MEMORY_SAMPLE_LIST_H_
#define HELDMEM_ALLOCATOR_MEMORY_SAMPLE_LIST_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "allocator/backend/statistics.h"
#include "allocator/profile/heap_profile.h"
#include "base/pages.h"

namespace heldmem {

class SampleList {
 public:
  // False if there is no memory, or the tables are stuck.
  bool Collect(HeapProfile& profile, const HeapProfile::Extent& extent,
               uint64_t interval);

  std::span<LiveSample> items() const { return storage_.span().first(count_); }

  // The mean bytes between the samples in this list.
  uint64_t interval() const { return interval_; }

 private:
  void Add(const LiveSample& sample);
  bool Resample(LiveSample& sample) const;

  MappedArray<LiveSample> storage_;
  size_t count_ = 0;
  uint64_t interval_ = 0;
  uint64_t least_weight_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_SAMPLE_LIST_H_

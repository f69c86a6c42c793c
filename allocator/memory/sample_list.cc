#include "allocator/memory/sample_list.h"

#include <algorithm>

#include "allocator/threads/own_threads.h"
#include "base/fork.h"
#include "base/hash_index.h"

namespace heldmem {
namespace {

constexpr uint32_t kMostSamples = 1 << 15;

}  // namespace

bool SampleList::Collect(HeapProfile& profile,
                         const HeapProfile::Extent& extent, uint64_t interval) {
  interval_ = interval;
  if (!storage_.Reset(std::min(kMostSamples, extent.blocks_end))) return false;
  const int error =
      profile.ForEachHeldBlock(extent, [&](const LiveBlock& block) {
        // The objects that such a one stands for are not in malloc's heap.
        const bool is_object = block.source == BlockSource::kPython;
        if (block.source != BlockSource::kBackend && !is_object) return true;
        Add({block.address, block.size,
             Estimate::OfSample(block.size, is_object ? 1 : block.scale).bytes,
             block.stack, -1, IsInherited(block.born_millis)});
        return !MustStop();
      });
  std::ranges::sort(items(), {}, &LiveSample::address);
  return error == 0;
}

// Keeps a light sample with a chance that is in proportion to its weight, and
// makes it heavier to match.
bool SampleList::Resample(LiveSample& sample) const {
  const auto least = static_cast<double>(least_weight_);
  if (sample.weight >= least) return true;
  const uint64_t random =
      SpreadBits(SpreadBits(sample.address ^ least_weight_) >> 23);
  const bool kept =
      static_cast<double>(random >> 11) * 0x1p-53 * least < sample.weight;
  sample.weight = least;
  return kept;
}

void SampleList::Add(const LiveSample& sample) {
  while (count_ == storage_.size()) {
    least_weight_ = interval_ = 2 * std::max<uint64_t>(interval_, 8);
    size_t kept = 0;
    for (LiveSample& item : items()) {
      if (Resample(item)) storage_[kept++] = item;
    }
    count_ = kept;
  }
  storage_[count_] = sample;
  if (Resample(storage_[count_])) ++count_;
}

}  // namespace heldmem

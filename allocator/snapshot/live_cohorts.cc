#include "allocator/snapshot/live_cohorts.h"

#include <errno.h>

#include <algorithm>
#include <bit>
#include <utility>

namespace heldmem {
namespace {

// The middle of the range of ages that agree in their first five bits.
uint64_t RoundAge(uint64_t millis) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(millis)) - 5);
  return (millis >> dropped << dropped) + (uint64_t{1} << dropped) / 2;
}

}  // namespace

int LiveCohorts::Collect(HeapProfile& profile,
                         const HeapProfile::Extent& extent,
                         uint64_t now_millis) {
  if (!first_.Reset(extent.stacks_end)) return ENOMEM;
  now_millis_ = now_millis;
  peak_millis_ = extent.peak_millis == 0 ? now_millis : extent.peak_millis;
  BufferHistory history;
  return profile.ForEachHeldBlock(extent, [&](const LiveBlock& block) {
    return profile.CopyHistory(block, &history)
               ? AddLayers(block, history)
               : Add(block.stack, block.born_millis,
                     Estimate::OfSample(block.size, block.scale));
  });
}

// The last layer takes what is left of the block's figures. The history may be
// newer than the block.
bool LiveCohorts::AddLayers(const LiveBlock& block,
                            const BufferHistory& history) {
  Estimate rest = Estimate::OfSample(block.size, block.scale);
  uint64_t start = 0;
  for (const auto [end, born_millis] : history.layers()) {
    if (end >= block.size) return Add(block.stack, born_millis, rest);
    const Estimate layer = {.bytes =
                                static_cast<double>(end - start) * block.scale};
    if (!Add(block.stack, born_millis, layer)) return false;
    rest.bytes -= layer.bytes;
    start = end;
  }
  return Add(block.stack, block.born_millis, rest);
}

bool LiveCohorts::Add(RecordId stack, uint64_t born_millis,
                      const Estimate& held) {
  const uint64_t age = RoundAge(AgeOf(born_millis));
  const uint64_t hash = SpreadBits(age << 32 ^ age >> 32 ^ stack);
  std::optional<uint32_t> id = index_.Find(hash, [&](uint32_t candidate) {
    return cohorts_[candidate].stack == stack &&
           cohorts_[candidate].age_millis == age;
  });
  if (!id) {
    id = cohorts_.size();
    if (!cohorts_.Append({stack, first_[stack], age, 0, {}}) ||
        !index_.Add(hash, *id)) {
      return false;
    }
    first_[stack] = *id + 1;
  }
  ++cohorts_[*id].samples;
  cohorts_[*id].held += held;
  return true;
}

}  // namespace heldmem

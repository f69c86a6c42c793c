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
  return profile.ForEachHeldBlock(
      extent, [&](const LiveBlock& block) { return Add(block, now_millis); });
}

bool LiveCohorts::Add(const LiveBlock& block, uint64_t now_millis) {
  const uint64_t age =
      RoundAge(now_millis - std::min(now_millis, block.born_millis));
  const uint64_t hash = SpreadBits(age << 32 ^ age >> 32 ^ block.stack);
  std::optional<uint32_t> id = index_.Find(hash, [&](uint32_t candidate) {
    return cohorts_[candidate].stack == block.stack &&
           cohorts_[candidate].age_millis == age;
  });
  if (!id) {
    id = cohorts_.size();
    if (!cohorts_.Append({block.stack, first_[block.stack], age, 0, {}}) ||
        !index_.Add(hash, *id)) {
      return false;
    }
    first_[block.stack] = *id + 1;
  }
  ++cohorts_[*id].samples;
  cohorts_[*id].held += Estimate::OfSample(block.size, block.scale);
  return true;
}

}  // namespace heldmem

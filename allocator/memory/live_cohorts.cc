#include "allocator/memory/live_cohorts.h"

#include <errno.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/fork.h"

namespace heldmem {
namespace {

// The middle of the range of ages that agree in their first five bits.
uint64_t RoundAge(uint64_t millis) {
  const int dropped = std::max(0, static_cast<int>(std::bit_width(millis)) - 5);
  return (millis >> dropped << dropped) + (uint64_t{1} << dropped) / 2;
}

}  // namespace

bool LiveCohorts::Begin(const HeapProfile::Extent& extent,
                        uint64_t now_millis) {
  now_millis_ = now_millis;
  peak_millis_ = extent.peak_millis == 0 ? now_millis : extent.peak_millis;
  return first_.Reset(std::max<RecordId>(extent.stacks_end, 1));
}

int LiveCohorts::Collect(HeapProfile& profile,
                         const HeapProfile::Extent& extent,
                         uint64_t now_millis) {
  if (!Begin(extent, now_millis)) return ENOMEM;
  return profile.ForEachHeldBlock(extent, [&](const LiveBlock& block) {
    return !MustGiveWay() &&
           AddBuffer(profile, {block.stack},
                     {block.address, block.size, block.born_millis},
                     Estimate::OfSample(block.size, block.scale));
  });
}

// The last layer takes what is left of the figures. The history may be newer
// than the buffer.
bool LiveCohorts::AddBuffer(HeapProfile& profile, CohortSource source,
                            const BufferHistories::Block& buffer,
                            Estimate held) {
  if (!profile.CopyHistory(buffer, &history_)) {
    return Add(source, buffer.born_millis, held);
  }
  const double scale = held.bytes / static_cast<double>(buffer.size);
  uint64_t start = 0;
  for (const auto [end, born_millis] : history_.layers()) {
    if (end >= buffer.size) return Add(source, born_millis, held);
    const Estimate layer = {.bytes = static_cast<double>(end - start) * scale};
    if (!Add(source, born_millis, layer)) return false;
    held.bytes -= layer.bytes;
    start = end;
  }
  return Add(source, buffer.born_millis, held);
}

bool LiveCohorts::Add(CohortSource source, uint64_t born_millis,
                      const Estimate& held) {
  const RecordId stack = source.stack;
  source.is_inherited = IsInherited(born_millis);
  const uint64_t age = RoundAge(AgeOf(born_millis));
  const uint64_t hash = SpreadBits(age << 32 ^ age >> 32 ^ stack);
  std::optional<uint32_t> id = index_.Find(hash, [&](uint32_t candidate) {
    return cohorts_[candidate].source == source &&
           cohorts_[candidate].age_millis == age;
  });
  if (!id) {
    // Growing the index and unmapping it cannot be broken off, so each cohort
    // pays for them ahead.
    constexpr uint64_t kNanosAhead = 40;
    AddToWait(kNanosAhead);
    id = cohorts_.size();
    if (!cohorts_.Append({source, first_[stack], age, 0, {}}) ||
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

#include "allocator/scan/trails.h"

#include <algorithm>
#include <optional>

#include "platform/page.h"

namespace heldmem {

Trails::Trails(const Copied& process, BlockMap& blocks,
               std::span<const ScannedSample> samples)
    : findings_(process.findings), blocks_(blocks), samples_(samples) {
  out_of_memory_ = !ways_.Reset(samples.size()) || !steps_.Append({});
  for (uint32_t i = 0; i < samples.size() && !out_of_memory_; ++i) {
    ways_[i] = {};
    if (samples[i].block == 0) continue;
    blocks.SetFlag(samples[i].block, BlockMap::kHasSample);
    out_of_memory_ = !sample_index_.Add(SpreadBits(samples[i].block), i);
  }
  for (uint32_t i = 0; i < process.regions.size(); ++i) {
    const Region& region = process.regions[i];
    if (region.kind == Region::Kind::kFile && region.is_private &&
        region.accessible && !region.writable) {
      out_of_memory_ |= !constants_.Add(region.range);
    }
  }
  constants_.Sort();
}

// Two words before a vtable's address stands 0, for an object that is whole.
uintptr_t Trails::VtableOf(uintptr_t block) const {
  if (!blocks_.HasFlag(block, BlockMap::kTouched)) return 0;
  const uintptr_t table = *reinterpret_cast<const uintptr_t*>(block);
  const uintptr_t head = table - 2 * sizeof table;
  return table % sizeof table == 0 && table >> cpu::kAddressBits == 0 &&
                 table > PageSize() && constants_.Meets({head, head + 1}) &&
                 *reinterpret_cast<const uintptr_t*>(head) == 0
             ? table
             : 0;
}

uint32_t Trails::Extend(uint32_t before, RecordId stack, uintptr_t vtable) {
  constexpr uint32_t kMostSteps = 1 << 20;
  if (stack == kNoRecord && vtable == 0) return before;
  size_t length = 0;
  for (uint32_t id = before; id != 0; id = steps_[id].before, ++length) {
    // A list or a tree is one step.
    if (steps_[id].vtable == vtable &&
        (stack == kNoRecord || steps_[id].stack == stack)) {
      return before;
    }
  }
  if (length == ScanFindings::kMostLinks) {
    if (stack == kNoRecord) return before;
    before = steps_[before].before;
  }
  const TrailStep step = {before, stack, vtable};
  const uint64_t hash =
      SpreadBits(SpreadBits(vtable) ^ uint64_t{before} << 24 ^ stack);
  if (const std::optional<uint32_t> id = step_index_.Find(
          hash, [&](uint32_t i) { return steps_[i] == step; })) {
    return *id;
  }
  const uint32_t id = steps_.size();
  return id < kMostSteps && steps_.Append(step) && step_index_.Add(hash, id)
             ? id
             : before;
}

uint32_t Trails::OnMarked(uintptr_t block, uint32_t trail, uintptr_t from) {
  const uintptr_t vtable = VtableOf(block);
  const std::optional<uint32_t> sample =
      blocks_.HasFlag(block, BlockMap::kHasSample)
          ? sample_index_.Find(
                SpreadBits(block),
                [&](uint32_t i) { return samples_[i].block == block; })
          : std::nullopt;
  if (!sample) return Extend(trail, kNoRecord, vtable);
  ways_[*sample] = {root_, trail,
                    root_ == schema::RootKind::kThreadRoot ? thread_ : from,
                    vtable};
  return Extend(trail, samples_[*sample].stack, vtable);
}

void Trails::OnScanned(uint64_t bytes) {
  findings_.scanned_bytes.store(scanned_bytes_ += bytes,
                                std::memory_order_relaxed);
}

}  // namespace heldmem

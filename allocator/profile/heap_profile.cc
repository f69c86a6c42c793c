#include "allocator/profile/heap_profile.h"

#include <algorithm>

#include "allocator/profile/profile_access.h"
#include "base/fork.h"

namespace heldmem {

using State = LiveBlock::State;

void HeapProfile::Configure(uint64_t interval) {
  constexpr uint64_t kKiB = 1024;
  constexpr uint64_t kMiB = kKiB * kKiB;
  interval_ = interval;
  interval = std::max<uint64_t>(interval, 1);
  // When most blocks are sampled, a sparse filter would buy nothing.
  live_.set_filter_bytes_per_block(
      std::clamp<uint64_t>(interval / kKiB, 2, 32));
  stacks_.set_idle_budget(
      std::clamp(4 * kMiB * (512 * kKiB) / interval, 4 * kMiB, 256 * kMiB));
}

[[gnu::noinline]] void HeapProfile::Record(const Sample& sample,
                                           RecordId replaces) {
  const uint64_t hash = StackTable::Hash(sample.frames);
  const Access access(*this);
  if (!access) {
    if (replaces != kNoRecord) ++lost_frees_;
    return CountLoss(sample.size, sample.scale);
  }
  Remove(replaces);
  // A block that is recorded here already was freed behind our back.
  Remove(live_.Find(sample.address, State::kSampled));

  const RecordId stack = stacks_.AddSample(
      sample.frames, hash, Estimate::OfSample(sample.size, sample.scale));
  if (stack == kNoRecord) return CountLoss(sample.size, sample.scale);
  const RecordId id =
      live_.Add({sample.address, sample.size, sample.now_millis, sample.scale,
                 stack, kNoRecord, State::kSampled});
  if (id != kNoRecord) return NoteGrowth(id, sample);
  stacks_.Release(stack);
  CountLoss(sample.size, sample.scale);
}

[[gnu::noinline]] void HeapProfile::CountLoss(uint64_t size, float scale) {
  ++lost_samples_;
  lost_bytes_ += static_cast<uint64_t>(Estimate::OfSample(size, scale).bytes);
}

bool HeapProfile::Forget(uintptr_t address) {
  const Access access(*this);
  if (!access) {
    Defer(address);
    return false;
  }
  Remove(live_.Find(address, State::kSampled));
  const RecordId watch = live_.Find(address, State::kWatched);
  Remove(watch);
  return watch != kNoRecord;
}

RecordId HeapProfile::BeginMove(uintptr_t address) {
  const Access access(*this);
  if (!access) {
    Defer(address);
    return kNoRecord;
  }
  const RecordId id = live_.Find(address, State::kSampled);
  if (id != kNoRecord) live_.ChangeState(id, State::kMoving);
  return id;
}

void HeapProfile::EndMove(RecordId id, bool still_in_place) {
  if (id == kNoRecord) return;
  const Access access(*this);
  if (!access) {
    ++lost_frees_;
  } else if (still_in_place) {
    live_.ChangeState(id, State::kSampled);
  } else {
    Remove(id);
  }
}

bool HeapProfile::Watch(uintptr_t address) {
  const Access access(*this);
  return access && (live_.Find(address, State::kWatched) != kNoRecord ||
                    live_.Add({address, 0, 0, 0, kNoRecord, kNoRecord,
                               State::kWatched}) != kNoRecord);
}

void HeapProfile::Remove(RecordId id) {
  if (id == kNoRecord) return;
  if (id == newest_.id) newest_ = {};
  if (live_[id].held()) stacks_.Release(live_[id].stack);
  live_.ChangeState(id, State::kVacant);
}

void HeapProfile::Defer(uintptr_t address) {
  for (std::atomic<uintptr_t>& slot : deferred_) {
    uintptr_t empty = 0;
    if (slot.compare_exchange_strong(empty, address)) {
      any_deferred_ = true;
      return;
    }
  }
  ++lost_frees_;
}

void HeapProfile::ForgetDeferred() {
  any_deferred_ = false;
  for (std::atomic<uintptr_t>& slot : deferred_) {
    if (slot.load() != 0) Remove(live_.Find(slot.exchange(0), State::kSampled));
  }
}

void HeapProfile::Repair() {
  live_.Repair();
  stacks_.Repair();
  for (RecordId id = 1; id < live_.end(); ++id) {
    if (live_[id].held()) stacks_.Retain(live_[id].stack);
  }
  RepairMappings();
  any_deferred_ = true;
}

std::optional<HeapProfile::Extent> HeapProfile::Pin() {
  const Access access(*this);
  if (!access) return std::nullopt;
  pinned_epoch_ = ForkEpoch();
  ChargeSurvivor();
  return Extent{live_.end(), stacks_.end(), stacks_.folded(), mappings_.size()};
}

void HeapProfile::Unpin() {
  if (const Access access(*this); access) pinned_epoch_ = 0;
}

bool HeapProfile::CopyBlocks(RecordId first, std::span<LiveBlock> to) {
  const Access access(*this);
  if (!access) return false;
  for (LiveBlock& block : to) block = live_[first++];
  return true;
}

bool HeapProfile::CopyStacks(RecordId first, std::span<Stack> to) {
  const Access access(*this);
  if (!access) return false;
  for (Stack& stack : to) stack = stacks_[first++];
  return true;
}

HeapProfile::Losses HeapProfile::losses() const {
  return {lost_samples_, lost_bytes_, lost_frees_, lost_mapping_calls_};
}

}  // namespace heldmem

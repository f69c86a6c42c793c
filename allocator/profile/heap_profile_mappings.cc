// The parts of HeapProfile that follow the address space: mappings and growth.

#include <algorithm>

#include "allocator/profile/heap_profile.h"
#include "allocator/profile/profile_access.h"
#include "base/check.h"
#include "base/fork.h"

namespace heldmem {
namespace {

// In sampling intervals. A gap between samples is longer 1 time in 400.
constexpr uint64_t kLongGap = 6;

// A block this large counts as growth however briefly it lives.
constexpr uint64_t kLargeBlock = uint64_t{32} << 20;

}  // namespace

void HeapProfile::NoteGrowth(RecordId id, const Sample& sample) {
  ChargeSurvivor();
  if (sample.heap.limit != 0) {
    growth_.UncoverFrom(sample.heap.range.end, sample.heap.limit);
  }
  newest_ = {id, sample.heap};
  if (sample.size >= kLargeBlock) ChargeSurvivor();
}

void HeapProfile::ChargeSurvivor() {
  const auto [id, heap] = std::exchange(newest_, {});
  if (id == kNoRecord) return;
  const LiveBlock& block = live_[id];
  Estimate charge = Estimate::OfSample(block.size, block.scale);
  if (!heap.is_own_mapping) {
    uintptr_t floor =
        block.address - std::min(block.address, kLongGap * interval_);
    const DirectMapping* mapping = mappings_.FirstAfter(block.address);
    const bool mapped =
        mapping != nullptr && mapping->range.Contains(block.address);
    floor = std::max(floor, mapped ? mapping->range.start : heap.range.start);
    const auto fresh = static_cast<double>(
        growth_.Cover({block.address, block.address + block.size}, floor));
    // The stretch below the block is about as uncertain as it is long.
    const double stretch =
        std::max(0.0, fresh - static_cast<double>(block.size));
    charge = {.bytes = fresh,
              .variance = stretch * static_cast<double>(interval_)};
  }
  stacks_.AddGrowth(block.stack, charge.bytes, charge.variance);
}

[[gnu::noinline]] void HeapProfile::RecordMapping(
    const MappingCall& call, std::optional<std::span<const FrameId>> frames) {
  const auto& [range, kind, replaces, remapped] = call;
  const uint64_t hash = frames ? StackTable::Hash(*frames) : 0;
  const Access access(*this);
  const RecordId stack =
      access && frames ? stacks_.AddSample(*frames, hash, {}) : kNoRecord;
  if (!access || (frames && stack == kNoRecord)) {
    ++lost_mapping_calls_;
    if (access) Cut(range);
    return;
  }
  const DirectMapping* old =
      replaces ? mappings_.FirstAfter(range.start) : nullptr;
  const RecordId origin = frames && old != nullptr &&
                                  old->origin != kNoRecord &&
                                  old->range.Contains(range.start)
                              ? old->origin
                              : stack;
  // Held across the cut, which may drop the last other reference.
  RetainStack(origin);
  Cut(range);
  DirectMapping mapping = {range, stack, origin, BirthMillis(), kind};
  if (remapped.stack != kNoRecord) {
    const BufferHistories::Block before = {
        remapped.range.start, remapped.range.size(), remapped.born_millis};
    if (!histories_.PassOn(before,
                           {range.start, range.size(), mapping.born_millis})) {
      histories_.Forget(before.address);
    }
    mapping.born_millis = remapped.born_millis;
    mapping.kind = remapped.kind;
  }
  AddMapping(mapping);
  ReleaseStack(origin);
  ReleaseStack(stack);
}

void HeapProfile::ForgetMapping(AddressRange range) {
  if (const Access access(*this); access) {
    Cut(range);
  } else {
    ++lost_mapping_calls_;
  }
}

DirectMapping HeapProfile::BeginRemap(AddressRange range) {
  const Access access(*this);
  if (!access) {
    ++lost_mapping_calls_;
    return {};
  }
  DirectMapping before = {};
  if (const DirectMapping* found = mappings_.FirstAfter(range.start);
      found != nullptr && found->range.Contains(range.start)) {
    before = *found;
    before.range = range;
  }
  Cut(range, /*lives_on=*/true);
  return before;
}

void HeapProfile::NoteReturned(AddressRange range) {
  if (const Access access(*this); access) growth_.Uncover(range);
}

void HeapProfile::Cut(AddressRange range, bool lives_on) {
  for (const DirectMapping* found = nullptr;
       (found = mappings_.FirstAfter(range.start)) != nullptr &&
       found->range.start < range.end;) {
    const DirectMapping old = *found;
    mappings_.Remove(old.range.start);
    for (const AddressRange rest : {AddressRange{old.range.start, range.start},
                                    AddressRange{range.end, old.range.end}}) {
      AddMapping({rest, old.stack, old.origin, old.born_millis, old.kind});
    }
    const AddressRange gone = old.range.Within(range);
    if (old.stack == kNoRecord) {
      growth_.Uncover(gone);
    } else if (!lives_on) {
      if (gone.start == old.range.start) histories_.Forget(gone.start);
      stacks_.NoteEnded(old.stack,
                        static_cast<double>(BirthMillis() - old.born_millis) *
                            static_cast<double>(gone.size()) /
                            static_cast<double>(old.range.size()));
    }
    ReleaseStack(old.stack);
    ReleaseStack(old.origin);
  }
}

void HeapProfile::AddMapping(const DirectMapping& mapping) {
  if (mapping.range.empty()) return;
  HELDMEM_CHECK(mappings_.FirstAfter(mapping.range.start) == nullptr ||
                mappings_.FirstAfter(mapping.range.start)->range.start >=
                    mapping.range.end);
  if (!mappings_.Insert(mapping)) {
    ++lost_mapping_calls_;
    return;
  }
  RetainStack(mapping.stack);
  RetainStack(mapping.origin);
}

void HeapProfile::RetainStack(RecordId stack) {
  if (stack != kNoRecord) stacks_.Retain(stack);
}

void HeapProfile::ReleaseStack(RecordId stack) {
  if (stack != kNoRecord) stacks_.Release(stack);
}

void HeapProfile::RepairMappings() {
  newest_ = {};
  mappings_.Repair();
  for (const DirectMapping* mapping = mappings_.FirstAfter(0);
       mapping != nullptr; mapping = mappings_.FirstAfter(mapping->range.end)) {
    RetainStack(mapping->stack);
    RetainStack(mapping->origin);
  }
}

std::span<DirectMapping> HeapProfile::CopyMappings(
    uintptr_t address, std::span<DirectMapping> to) {
  const Access access(*this);
  size_t count = 0;
  for (const DirectMapping* mapping = nullptr;
       access && count < to.size() &&
       (mapping = mappings_.FirstAfter(address)) != nullptr;
       address = mapping->range.end) {
    to[count++] = *mapping;
  }
  return to.first(count);
}

}  // namespace heldmem

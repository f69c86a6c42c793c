#include "allocator/profile/heap_profile.h"

#include <algorithm>

#include "allocator/profile/profile_access.h"
#include "base/check.h"
#include "base/clock.h"
#include "base/fork.h"

namespace heldmem {

namespace {

using State = LiveBlock::State;

// A thinned sample counts towards the peak without its extra weight: each would
// otherwise be a peak in itself.
Estimate WeightForPeak(const LiveBlock& block) {
  return Estimate::OfSample(
      block.size, block.scale / static_cast<float>(1 << block.thinning));
}

bool TossOf(uint64_t number) {
  uint64_t bits = SpreadBits(number);
  bits = SpreadBits(bits ^ bits >> 30);
  return SpreadBits(bits ^ bits >> 27) >> 63 != 0;
}

constexpr int kStateShift = 56;

// So many records are gone through while the program's samples have to wait.
constexpr RecordId kRecordsPerTurn = 1024;

BufferHistories::Block AsBuffer(const LiveBlock& block) {
  return {block.address, block.size, block.born_millis};
}

bool IsLargeBuffer(const LiveBlock& block) {
  return block.size >= BufferHistories::kSmallestBuffer;
}

}  // namespace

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
  const LiveBlock old = replaces != kNoRecord ? live_[replaces] : LiveBlock{};
  // A block that is recorded here already was freed behind our back.
  const State state =
      sample.source == BlockSource::kPool ? State::kPooled : State::kSampled;
  Remove(live_.Find(sample.address, state));
  if (state == State::kPooled) FindChunkAround(sample.address);
  if (replaces != kNoRecord) {
    Remove(replaces,
           histories_.PassOn(AsBuffer(old),
                             {sample.address, sample.size, sample.now_millis}));
  }

  const RecordId stack = stacks_.AddSample(
      sample.frames, hash, Estimate::OfSample(sample.size, sample.scale));
  const RecordId id =
      stack == kNoRecord
          ? kNoRecord
          : live_.Add({sample.address, sample.size, sample.now_millis,
                       sample.scale, stack, kNoRecord, state, sample.thinning,
                       sample.source, TossOf(++tosses_)});
  if (id == kNoRecord) {
    ReleaseStack(stack);
    histories_.Forget(sample.address);
    return CountLoss(sample.size, sample.scale);
  }
  stacks_.NoteBlock(stack, id, sample.thinning + sample.coarseness,
                    sample.source);
  Hold(live_[id]);
  if (state == State::kPooled) return JoinPool(id, sample.pool);
  if (has_pools_) AddChunk(live_[id]);
  if (sample.source != BlockSource::kPython) return NoteGrowth(id, sample);
  has_objects_ = true;
}

[[gnu::noinline]] void HeapProfile::Hold(const LiveBlock& block) {
  stacks_.Hold(block.stack, WeightForPeak(block), block.heads,
               block.born_millis);
  NoteFootprint();
}

void HeapProfile::NoteFootprint() {
  constexpr double kHeaderBytes = 24;  // With the rounding of a tiny block.
  const Estimate& held = stacks_.held();
  footprint_.store(
      static_cast<int64_t>(held.bytes + kHeaderBytes * held.objects),
      std::memory_order_relaxed);
}

// Containers grow by allocating, copying and freeing. That is taken to have
// happened if the one other block of this stack is newer and larger.
bool HeapProfile::PassOnHistory(const LiveBlock& freed) {
  const Stack& stack = stacks_[freed.stack];
  if (stack.live_samples != 2 || stack.newest_block == kNoRecord) return false;
  const LiveBlock& newest = live_[stack.newest_block];
  return newest.state == State::kSampled && newest.stack == freed.stack &&
         newest.size > freed.size &&
         histories_.Find(newest.address) == nullptr &&
         histories_.PassOn(AsBuffer(freed), AsBuffer(newest));
}

[[gnu::noinline]] void HeapProfile::CountLoss(uint64_t size, float scale) {
  ++lost_samples_;
  lost_bytes_ += static_cast<uint64_t>(Estimate::OfSample(size, scale).bytes);
}

bool HeapProfile::Forget(uintptr_t address) {
  const Access access(*this);
  if (!access) {
    Defer(address);
    return true;
  }
  const RecordId id = live_.Find(address, State::kSampled);
  Remove(id, id != kNoRecord && IsLargeBuffer(live_[id]) &&
                 PassOnHistory(live_[id]));
  const RecordId watch = live_.Find(address, State::kWatched);
  Remove(watch);
  return watch != kNoRecord;
}

void HeapProfile::ForgetWithin(AddressRange range) {
  if (const Access access(*this); access) {
    live_.ForEachSampleIn(range, [this](RecordId id) { Remove(id); });
  } else {
    ++lost_frees_;
  }
}

void HeapProfile::ForgetIf(bool (*is_doomed)(const LiveBlock&, void*),
                           void* argument) {
  for (RecordId id = 1;;) {
    const Access access(*this);
    if (!access) ++lost_frees_;
    if (!access || id >= live_.end()) return;
    for (const RecordId end = std::min(live_.end(), id + kRecordsPerTurn);
         id < end; ++id) {
      if (live_[id].state == State::kSampled &&
          is_doomed(live_[id], argument)) {
        Remove(id);
      }
    }
  }
}

void HeapProfile::ForgetAll() {
  ForgetMapping({PageSize(), uintptr_t{1} << cpu::kAddressBits});
  const Access access(*this);
  if (!access) ++lost_frees_;
  if (!access) return;
  for (RecordId id = 1; id < live_.end(); ++id) {
    if (live_[id].indexed()) Remove(id);
  }
  stacks_.ForgetPast();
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

[[gnu::noinline]] void HeapProfile::Remove(RecordId id, bool lives_on) {
  if (id == kNoRecord) return;
  HELDMEM_CHECK(lock_.HeldByThisThread() && !live_[id].vacant());
  if (id == newest_.id) newest_ = {};
  const State state = live_[id].state;
  if (state == State::kPool) {
    // It goes with its last sample.
    while (!live_[id].vacant()) Remove(pool_links_.Find(id)->next);
    return;
  }
  if (state == State::kPooled) {
    LeavePool(id);
  } else if (has_pools_) {
    RemoveChunk(live_[id]);
  }
  if (const LiveBlock& block = live_[id]; block.held()) {
    if (IsLargeBuffer(block) && !lives_on) histories_.Forget(block.address);
    const uint64_t now = lives_on ? 0 : CoarseMillis();
    const uint64_t life = now - std::min(now, block.born_millis);
    stacks_.Drop(block.stack, WeightForPeak(block), block.heads,
                 static_cast<double>(life) * block.scale *
                     static_cast<double>(block.size));
    stacks_.Release(block.stack);
    NoteFootprint();
  }
  live_.ChangeState(id, State::kVacant);
}

void HeapProfile::ForgetOrDefer(uintptr_t address, State state) {
  if (const Access access(*this); access) {
    Remove(live_.Find(address, state));
  } else {
    Defer(address, state);
  }
}

void HeapProfile::Defer(uintptr_t address, State state) {
  const uintptr_t note = address | static_cast<uintptr_t>(state) << kStateShift;
  for (std::atomic<uintptr_t>& slot : deferred_) {
    uintptr_t empty = 0;
    if (slot.compare_exchange_strong(empty, note)) {
      any_deferred_ = true;
      return;
    }
  }
  ++lost_frees_;
}

void HeapProfile::ForgetDeferred() {
  any_deferred_ = false;
  for (std::atomic<uintptr_t>& slot : deferred_) {
    if (slot.load() == 0) continue;
    const uintptr_t note = slot.exchange(0);
    const auto state = static_cast<State>(note >> kStateShift);
    const uintptr_t address = note % (uintptr_t{1} << kStateShift);
    Remove(live_.Find(address, state));
    if (state == State::kSampled) Remove(live_.Find(address, State::kWatched));
  }
}

void HeapProfile::Repair() {
  live_.Repair();
  stacks_.Repair();
  for (RecordId id = 1; id < live_.end(); ++id) {
    if (!live_[id].held()) continue;
    stacks_.Retain(live_[id].stack);
    Hold(live_[id]);
  }
  histories_.Clear();
  RepairMappings();
  RepairResources();
  RepairPools();
  any_deferred_ = true;
}

bool HeapProfile::SharePeakLuck(bool (*gives_up)()) {
  double shares = 0;
  for (RecordId id = 1;;) {
    if (gives_up()) return false;
    const Access access(*this);
    if (!access) return false;
    const double luck = stacks_.PeakLuck();
    if (luck < 1 || id >= stacks_.end()) {
      peak_luck_ = shares > 0 ? luck / shares : 0;
      return true;
    }
    for (const RecordId end = std::min(stacks_.end(), id + kRecordsPerTurn);
         id < end; ++id) {
      shares += stacks_.ShareOfLuck(stacks_[id]);
    }
  }
}

std::optional<HeapProfile::Extent> HeapProfile::BeginRead(bool (*gives_up)()) {
  if (!SharePeakLuck(gives_up)) return std::nullopt;
  const Access access(*this);
  if (!access) return std::nullopt;
  reading_epoch_ = ForkEpoch();
  stacks_.BeginRead();
  ChargeSurvivor();
  return Extent{live_.end(),
                stacks_.end(),
                stacks_.folded(),
                mappings_.size(),
                footprint(),
                stacks_.peak_millis(),
                has_pools_ || has_objects_};
}

void HeapProfile::EndRead() {
  if (const Access access(*this); access) reading_epoch_ = 0;
}

bool HeapProfile::CopyBlocks(RecordId first, std::span<LiveBlock> to) {
  const Access access(*this);
  if (!access) return false;
  for (LiveBlock& block : to) {
    block = live_[first++];
    if (block.held() && stacks_.CameDuringRead(stacks_[block.stack])) {
      block = {};
    }
  }
  return true;
}

bool HeapProfile::CopyStacks(RecordId first, std::span<Stack> to) {
  const Access access(*this);
  if (!access) return false;
  for (Stack& stack : to) {
    stack = stacks_[first++];
    stack.peak = stacks_.FairPeakOf(stack, peak_luck_);
    if (stacks_.CameDuringRead(stack)) stack = {};
  }
  return true;
}

bool HeapProfile::CopyHistory(const BufferHistories::Block& buffer,
                              BufferHistory* to) {
  if (buffer.size < BufferHistories::kSmallestBuffer) return false;
  const Access access(*this);
  const BufferHistory* found =
      access ? histories_.Find(buffer.address) : nullptr;
  if (found != nullptr) *to = *found;
  return found != nullptr;
}

HeapProfile::Losses HeapProfile::losses() const {
  return {lost_samples_, lost_bytes_, lost_frees_, lost_mapping_calls_};
}

}  // namespace heldmem

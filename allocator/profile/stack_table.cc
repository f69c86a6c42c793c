#include "allocator/profile/stack_table.h"

#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/check.h"

namespace heldmem {
namespace {

constexpr uint16_t kMostStackCredit = 8;

// Bounds the work that one sample does for the sweep.
constexpr int kSweepSteps = 64;

}  // namespace

uint64_t StackTable::Hash(std::span<const FrameId> frames) {
  return XXH3_64bits(frames.data(), frames.size_bytes());
}

size_t StackTable::IdleCost(const Stack& stack) {
  // Short stacks are never folded; the program's call graph bounds their
  // number.
  return stack.depth > kFoldedDepth + 1
             ? sizeof(Stack) + FrameStore::BytesFor(stack.depth)
             : 0;
}

RecordId StackTable::AddSample(std::span<const FrameId> frames, uint64_t hash,
                               const Estimate& sample) {
  const RecordId id = Intern(frames, hash);
  if (id == kNoRecord) return kNoRecord;
  Retain(id);
  Stack& stack = stacks_[id];
  stack.allocated += sample;
  if (stack.credit < kMostStackCredit) ++stack.credit;
  if (idle_bytes_ > idle_budget_) Sweep();
  return id;
}

void StackTable::KeepPeak(Stack& stack) const {
  stack.peak = PeakOf(stack);
  stack.peak_number = peak_number_;
}

double StackTable::ShareOfLuck(const Stack& stack) const {
  const Estimate& peak = PeakOf(stack);
  return stack.vacant() || peak.bytes >= stack.allocated.bytes
             ? 0
             : peak.variance * (1 - peak.bytes / stack.allocated.bytes);
}

Estimate StackTable::FairPeakOf(const Stack& stack, double luck) const {
  Estimate peak = PeakOf(stack);
  const double cut = std::min(luck * ShareOfLuck(stack),
                              peak.bytes - static_cast<double>(peak.observed));
  if (cut < 1) return peak;
  peak.objects *= 1 - cut / peak.bytes;
  peak.bytes -= cut;
  // A short rise that noise has hidden looks like luck too.
  peak.variance += cut * cut / 4;
  return peak;
}

void StackTable::Hold(RecordId id, const Estimate& sample, bool heads,
                      uint64_t now_millis) {
  if (stacks_[id].feeds_pool) return;
  KeepPeak(stacks_[id]);
  stacks_[id].held += sample;
  held_ += sample;
  fair_peak_.Hold(held_.bytes, sample, heads);
  // Rounding must not make a peak of the same total.
  if (held_.bytes >= peak_bytes_ + 1) {
    peak_bytes_ = held_.bytes;
    peak_millis_ = now_millis;
    ++peak_number_;
  }
}

void StackTable::Drop(RecordId id, const Estimate& sample, bool heads,
                      double byte_millis) {
  stacks_[id].freed_byte_millis += byte_millis;
  if (stacks_[id].feeds_pool) return;
  KeepPeak(stacks_[id]);
  stacks_[id].held -= sample;
  held_ -= sample;
  fair_peak_.Drop(sample, heads);
}

void StackTable::NoteFeedsPool(RecordId id) {
  Stack& stack = stacks_[id];
  stack.feeds_pool = true;
  KeepPeak(stack);
  held_ -= std::exchange(stack.held, {});
  peak_bytes_ -= std::exchange(stack.peak, {}).bytes;
}

void StackTable::Retain(RecordId id) {
  HELDMEM_CHECK(!stacks_[id].vacant());
  if (stacks_[id].live_samples++ == 0) idle_bytes_ -= IdleCost(stacks_[id]);
}

void StackTable::Release(RecordId id) {
  HELDMEM_CHECK(stacks_[id].live_samples > 0);
  if (--stacks_[id].live_samples == 0) idle_bytes_ += IdleCost(stacks_[id]);
}

RecordId StackTable::Intern(std::span<const FrameId> frames, uint64_t hash) {
  for (RecordId id = stacks_.First(hash); id != kNoRecord;
       id = stacks_[id].next) {
    if (stacks_[id].frames_hash == hash &&
        std::ranges::equal(stacks_[id].view(), frames)) {
      return id;
    }
  }
  const RecordId id = stacks_.Claim();
  if (id == kNoRecord) return kNoRecord;
  FrameId* copy = frames_.Copy(frames);
  if (copy == nullptr) {
    stacks_.Recycle(id);
    return kNoRecord;
  }
  Stack& stack = stacks_[id];
  const auto depth = static_cast<uint16_t>(frames.size());
  stack = {hash, nullptr, depth, 0, 0, 0, reads_, {}};
  OrderStores();
  stack.frames = copy;
  stacks_.Link(id);
  idle_bytes_ += IdleCost(stack);
  return id;
}

void StackTable::Sweep() {
  for (int i = 0; i < kSweepSteps && idle_bytes_ > idle_budget_; ++i) {
    if (++sweep_position_ >= stacks_.end()) sweep_position_ = 1;
    Stack& stack = stacks_[sweep_position_];
    if (stack.vacant() || stack.live_samples > 0 || IdleCost(stack) == 0 ||
        PeakOf(stack).objects > 0 || (being_read_ && !CameDuringRead(stack))) {
      continue;
    }
    if (stack.credit > 1) {
      --stack.credit;
    } else {
      Fold(sweep_position_);
    }
  }
}

void StackTable::Fold(RecordId id) {
  Stack& stack = stacks_[id];
  FrameId shortened[kFoldedDepth + 1];
  std::copy_n(stack.frames, kFoldedDepth, shortened);
  shortened[kFoldedDepth] = kTruncatedFrame;
  const RecordId target = Intern(shortened, Hash(shortened));
  if (target == kNoRecord) return;

  stacks_.Unlink(id);
  idle_bytes_ -= IdleCost(stack);
  FrameId* const frames = std::exchange(stack.frames, nullptr);
  OrderStores();
  stacks_[target].allocated += stack.allocated;
  AddGrowth(target, stack.growth_bytes, stack.growth_variance);
  stacks_[target].freed_byte_millis += stack.freed_byte_millis;
  NoteBlock(target, kNoRecord, stack.most_thinning, stack.source);
  stacks_[target].feeds_pool |= stack.feeds_pool;
  ++folded_;
  frames_.Free({frames, stack.depth});
  stacks_.Recycle(id);
}

void StackTable::Repair() {
  stacks_.Rebuild();
  idle_bytes_ = 0;
  held_ = {};
  fair_peak_.DropAll();
  for (RecordId id = 1; id < stacks_.end(); ++id) {
    KeepPeak(stacks_[id]);
    stacks_[id].held = {};
    stacks_[id].live_samples = 0;
    if (!stacks_[id].vacant()) idle_bytes_ += IdleCost(stacks_[id]);
  }
}

void StackTable::ForgetPast() {
  for (RecordId id = 1; id < end(); ++id) {
    Stack& stack = stacks_[id];
    stack.allocated = stack.peak = stack.held;
    stack.growth_bytes = stack.growth_variance = stack.freed_byte_millis =
        stack.ended_millis = 0;
  }
  fair_peak_ = {};
  peak_bytes_ = held_.bytes;
  peak_millis_ = folded_ = 0;
}

}  // namespace heldmem

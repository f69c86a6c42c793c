// Every sampled stack, once, with what it has allocated in all. For one thread
// at a time.
//
// A program can go through new stacks for ever, so those that hold nothing
// share a budget. Beyond it, the least used are folded into their innermost
// frames, unless they held something at the peak.

#ifndef HELDMEM_ALLOCATOR_PROFILE_STACK_TABLE_H_
#define HELDMEM_ALLOCATOR_PROFILE_STACK_TABLE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "allocator/profile/estimate.h"
#include "allocator/profile/fair_peak.h"
#include "allocator/profile/frame_store.h"
#include "allocator/profile/live_table.h"
#include "allocator/profile/record_table.h"
#include "unwind/step.h"

namespace heldmem {

struct Stack {
  uint64_t frames_hash;
  FrameId* frames;  // Null when vacant; set last.
  uint16_t depth;
  // Raised by each sample and lowered by each pass of the sweep.
  uint16_t credit;
  RecordId next;
  uint32_t live_samples;
  uint32_t reads_before;  // How many reads had begun when it was added.
  Estimate allocated;
  double growth_bytes = 0;
  double growth_variance = 0;
  // What it holds, and what it held at the peak numbered `peak_number`. If a
  // later peak has come, it has held the same ever since.
  Estimate held = {};
  Estimate peak = {};
  uint64_t peak_number = 0;
  double freed_byte_millis = 0;
  double ended_millis = 0;  // The lives of its mappings and resources, summed.
  RecordId newest_block = kNoRecord;  // It may have been freed since.
  uint8_t most_thinning = 0;
  BlockSource source = BlockSource::kBackend;
  // A pool's blocks lie in its own, which therefore count in no total.
  bool feeds_pool = false;

  std::span<const FrameId> view() const { return {frames, depth}; }
  uint64_t hash() const { return frames_hash; }
  bool vacant() const { return frames == nullptr; }
  bool indexed() const { return !vacant(); }
};

class StackTable {
 public:
  static constexpr size_t kFoldedDepth = 4;

  static uint64_t Hash(std::span<const FrameId> frames);

  void set_idle_budget(size_t bytes) { idle_budget_ = bytes; }

  // Counts a sample, which stays live until Release. Returns kNoRecord if there
  // is no memory. Needs a FloatGuard.
  RecordId AddSample(std::span<const FrameId> frames, uint64_t hash,
                     const Estimate& sample);
  void AddGrowth(RecordId id, double bytes, double variance) {
    stacks_[id].growth_bytes += bytes;
    stacks_[id].growth_variance += variance;
  }
  // Keep the account of what is held, and of its peak. Need a FloatGuard.
  void Hold(RecordId id, const Estimate& sample, bool heads,
            uint64_t now_millis);
  void Drop(RecordId id, const Estimate& sample, bool heads,
            double byte_millis);

  void NoteEnded(RecordId id, double millis) {
    stacks_[id].ended_millis += millis;
  }
  // Needs a FloatGuard.
  void NoteFeedsPool(RecordId id);
  void NoteBlock(RecordId id, RecordId block, uint8_t thinning,
                 BlockSource source) {
    stacks_[id].source = source;
    stacks_[id].newest_block = block;
    stacks_[id].most_thinning = std::max(stacks_[id].most_thinning, thinning);
  }

  // What `stack` held when the total was highest.
  const Estimate& PeakOf(const Stack& stack) const {
    return stack.peak_number == peak_number_ ? stack.peak : stack.held;
  }
  // By how much the peak's total reads high; see FairPeak. It never takes the
  // peak below what is held now.
  double PeakLuck() const {
    return std::max(0.0,
                    peak_bytes_ - std::max(fair_peak_.bytes(), held_.bytes));
  }
  // A stack's part in that goes by this: the variance of blocks that came and
  // went.
  double ShareOfLuck(const Stack& stack) const;
  // PeakOf, less `luck` for each unit of ShareOfLuck.
  Estimate FairPeakOf(const Stack& stack, double luck) const;
  uint64_t peak_millis() const { return peak_millis_; }
  const Estimate& held() const { return held_; }

  // Leaves only what is held now.
  void ForgetPast();

  void Retain(RecordId id);
  void Release(RecordId id);

  // During a read, the stacks from before BeginRead keep their ids and frames.
  // Later ones come and go as usual, or a slow reader would make the table
  // grow, and the next reader slower still.
  void BeginRead() { ++reads_; }
  void set_being_read(bool value) { being_read_ = value; }
  bool CameDuringRead(const Stack& stack) const {
    return being_read_ && stack.reads_before == reads_;
  }

  const Stack& operator[](RecordId id) const { return stacks_[id]; }
  RecordId end() const { return stacks_.end(); }
  uint64_t folded() const { return folded_; }

  // Mends the table in a child that was forked in the middle of a change. The
  // caller must then Retain and Hold each live sample's stack.
  void Repair();

 private:
  static size_t IdleCost(const Stack& stack);

  RecordId Intern(std::span<const FrameId> frames, uint64_t hash);
  void KeepPeak(Stack& stack) const;
  void Sweep();
  void Fold(RecordId id);

  RecordTable<Stack> stacks_;
  FrameStore frames_;
  size_t idle_budget_ = 0;
  size_t idle_bytes_ = 0;
  RecordId sweep_position_ = 0;
  uint64_t folded_ = 0;
  Estimate held_;
  FairPeak fair_peak_;
  double peak_bytes_ = 0;
  uint64_t peak_number_ = 0;
  uint64_t peak_millis_ = 0;
  uint32_t reads_ = 0;
  bool being_read_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_STACK_TABLE_H_

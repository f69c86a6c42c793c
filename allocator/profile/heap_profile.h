#ifndef HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_
#define HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "allocator/profile/live_table.h"
#include "allocator/profile/stack_table.h"
#include "base/lock.h"

namespace heldmem {

// The live and cumulative tables, for any thread, from any context. It never
// hangs and never aborts: what it cannot record, it counts as lost.
class HeapProfile {
 public:
  struct Sample {
    uintptr_t address;
    uint64_t size;
    float scale;
    uint64_t now_millis;
    std::span<const FrameId> frames;
  };

  struct Losses {
    uint64_t samples;
    uint64_t bytes;
    uint64_t frees;
  };

  struct Extent {
    RecordId blocks_end;
    RecordId stacks_end;
    uint64_t folded_stacks;
  };

  // Sizes the tables' budgets for a mean of `interval` bytes between samples.
  void Configure(uint64_t interval);

  const FreeFilter& filter() const { return live_.filter(); }

  // Records a new block, in one step with the end of `replaces`, which
  // BeginMove returned. Needs a FloatGuard.
  void Record(const Sample& sample, RecordId replaces = kNoRecord);
  void CountLoss(uint64_t size, float scale);

  // Call before the backend can reuse `address`. Returns whether it was
  // watched.
  bool Forget(uintptr_t address);

  // Like Forget, but the block counts as held until EndMove or Record. Returns
  // kNoRecord if it is not a sample.
  RecordId BeginMove(uintptr_t address);
  void EndMove(RecordId id, bool still_in_place);

  bool Watch(uintptr_t address);

  bool InterruptedOnThisThread() const { return lock_.HeldByThisThread(); }

  // For one reader at a time. The lock is held for one call only, so a reader
  // takes the tables in pieces. Each fails if the lock is stuck.
  //
  // Keeps the stacks' ids and frames as they are, until Unpin or a fork.
  std::optional<Extent> Pin();
  void Unpin();
  bool CopyBlocks(RecordId first, std::span<LiveBlock> to);
  bool CopyStacks(RecordId first, std::span<Stack> to);
  Losses losses() const;

 private:
  class Access;

  void Repair();
  void Defer(uintptr_t address);
  void ForgetDeferred();
  void Remove(RecordId id);

  LiveTable live_;
  Lock lock_;  // Guards live_, stacks_ and pinned_epoch_.
  StackTable stacks_;
  uint16_t pinned_epoch_ = 0;

  // Frees that could not take the lock. Whoever takes it next does them first,
  // and so before it can record another block at the same address.
  std::atomic<uintptr_t> deferred_[256] = {};
  std::atomic<bool> any_deferred_ = false;  // Set after a slot is filled.

  // Statistics; they order nothing.
  std::atomic<uint64_t> lost_samples_ = 0;
  std::atomic<uint64_t> lost_bytes_ = 0;
  std::atomic<uint64_t> lost_frees_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_

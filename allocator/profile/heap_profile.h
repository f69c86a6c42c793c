// The live and cumulative tables, for any thread, from any context. It never
// hangs and never aborts: what it cannot record, it counts as lost.

#ifndef HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_
#define HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_

#include <errno.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "allocator/profile/buffer_history.h"
#include "allocator/profile/growth_map.h"
#include "allocator/profile/live_table.h"
#include "allocator/profile/mapping_table.h"
#include "allocator/profile/resource.h"
#include "allocator/profile/stack_table.h"
#include "base/lock.h"
#include "base/sparse_array.h"

namespace heldmem {

// Where a block lies, as far as the backend says.
struct BlockHeap {
  AddressRange range = {};  // The heap, as it is now.
  // How far the heap can reach, if it gives back its end without our seeing; or
  // 0.
  uintptr_t limit = 0;
  bool is_own_mapping = false;
};

struct MappingCall {
  AddressRange range;
  ResourceKind kind = ResourceKind::kAnonymousMapping;
  bool replaces = false;  // It then inherits the origin of what was there.
  DirectMapping remapped = {};  // What it goes on from, if anything.
};

class HeapProfile {
 public:
  struct Sample {
    uintptr_t address;
    uint64_t size;
    float scale;
    uint64_t now_millis;
    std::span<const FrameId> frames;
    BlockHeap heap = {};
    uint8_t thinning = 0;  // `scale` includes a factor of 2^this.
    BlockSource source = BlockSource::kBackend;
    // It stands for 2^this intervals, for a reason other than `thinning`.
    uint8_t coarseness = 0;
    uintptr_t pool = 0;  // What it can be released with, if anything.
  };

  struct Losses {
    uint64_t samples;
    uint64_t bytes;
    uint64_t frees;
    uint64_t mapping_calls;
  };

  struct Extent {
    RecordId blocks_end;
    RecordId stacks_end;
    uint64_t folded_stacks;
    uint32_t mappings;
    uint64_t footprint;
    uint64_t peak_millis;
    bool goes_beyond_malloc;
  };

  // Sizes the tables' budgets for a mean of `interval` bytes between samples.
  void Configure(uint64_t interval);

  const FreeFilter& filter() const { return live_.filter(); }

  // Records a new block, in one step with the end of `replaces`, which
  // BeginMove returned. Needs a FloatGuard.
  void Record(const Sample& sample, RecordId replaces = kNoRecord);
  void CountLoss(uint64_t size, float scale);

  // Call before the backend can reuse `address`. Returns whether it may
  // have been watched.
  bool Forget(uintptr_t address);

  // Likewise for one block of a pool, and for all.
  void ForgetPooled(uintptr_t address) {
    ForgetOrDefer(address, LiveBlock::State::kPooled);
  }
  void ForgetPool(uintptr_t pool) {
    ForgetOrDefer(pool, LiveBlock::State::kPool);
  }
  // A pool has handed out `address`. Record notes that by itself.
  void NotePooled(uintptr_t address);

  // For an allocator that frees many blocks at once. Call before it does.
  void ForgetWithin(AddressRange range);
  // `is_doomed` runs under the lock, so its block cannot be freed meanwhile.
  void ForgetIf(bool (*is_doomed)(const LiveBlock& block, void* argument),
                void* argument);

  // After a time in which no call was seen.
  void ForgetAll();

  // Like Forget, but the block counts as held until EndMove or Record. Returns
  // kNoRecord if it is not a sample.
  RecordId BeginMove(uintptr_t address);
  void EndMove(RecordId id, bool still_in_place);

  bool Watch(uintptr_t address);

  // Records a call that mapped `range`: the backend's, if there are no
  // `frames`. Needs a FloatGuard.
  void RecordMapping(const MappingCall& call,
                     std::optional<std::span<const FrameId>> frames);
  void ForgetMapping(AddressRange range);
  // Likewise, but it lives on in the call that is given the result.
  DirectMapping BeginRemap(AddressRange range);
  // The backend has given these pages back, and kept their addresses.
  void NoteReturned(AddressRange range);

  // Replaces any of the same kind and key. Needs a FloatGuard.
  void RecordResource(const Resource& resource,
                      std::span<const FrameId> frames);
  // Copies the next after `*after`, and moves that on; to kNoRecord at the end.
  bool CopyResource(RecordId* after, Resource* to);
  // Completes a resource's kind and key from its record, if it has one.
  bool FillInResource(Resource* resource);
  void UpdateResource(const Resource& copy, bool is_there);

  // About what the held blocks take, with the allocator's headers.
  uint64_t footprint() const {
    return footprint_.load(std::memory_order_relaxed);
  }

  bool InterruptedOnThisThread() const { return lock_.HeldByThisThread(); }

  // For one reader at a time. The lock is held for one call only, so a reader
  // takes the tables in pieces. Each fails if the lock is stuck.
  //
  // Keeps the stacks' ids and frames as they are, until EndRead or a fork.
  // Stacks that come meanwhile, and their blocks, are copied as vacant. It
  // passes over all stacks, and fails if `gives_up` says so meanwhile.
  std::optional<Extent> BeginRead(bool (*gives_up)() = [] { return false; });
  void EndRead();
  bool CopyBlocks(RecordId first, std::span<LiveBlock> to);
  // Each copy's `peak` is up to date.
  bool CopyStacks(RecordId first, std::span<Stack> to);
  // False also if `buffer` has no history.
  bool CopyHistory(const BufferHistories::Block& buffer, BufferHistory* to);
  // Those that end after `address`, in order, as many as fit.
  std::span<DirectMapping> CopyMappings(uintptr_t address,
                                        std::span<DirectMapping> to);
  Losses losses() const;

  // Calls `visit`, which returns false if it has no memory, with each held
  // block. Returns 0 or an errno value.
  template <typename Visit>
  int ForEachHeldBlock(const Extent& extent, Visit visit) {
    // So many are copied while the program's samples have to wait.
    constexpr uint32_t kBatch = 4096;
    MappedArray<LiveBlock> buffer;
    if (!buffer.Reset(std::min(kBatch, extent.blocks_end))) return ENOMEM;
    for (RecordId first = 1; first < extent.blocks_end; first += kBatch) {
      const std::span<LiveBlock> batch =
          buffer.span().first(std::min(kBatch, extent.blocks_end - first));
      if (!CopyBlocks(first, batch)) return EDEADLK;
      for (const LiveBlock& block : batch) {
        // A stack beyond the extent came after the snapshot began.
        if (block.held() && block.stack < extent.stacks_end && !visit(block)) {
          return ENOMEM;
        }
      }
    }
    return 0;
  }

  // Calls `visit` with each mapping in order, until it returns false.
  template <typename Visit>
  void ForEachMapping(Visit visit) {
    DirectMapping buffer[256];
    std::span<DirectMapping> batch;
    for (uintptr_t address = 0;
         !(batch = CopyMappings(address, buffer)).empty();
         address = batch.back().range.end) {
      if (!std::ranges::all_of(batch, visit)) return;
    }
  }

 private:
  class Access;

  bool SharePeakLuck(bool (*gives_up)());
  void Repair();
  void ForgetOrDefer(uintptr_t address, LiveBlock::State state);
  void Defer(uintptr_t address,
             LiveBlock::State state = LiveBlock::State::kSampled);
  void ForgetDeferred();
  // A block `lives_on` if another has taken over its history.
  void Remove(RecordId id, bool lives_on = false);
  void Hold(const LiveBlock& block);
  void NoteFootprint();
  bool PassOnHistory(const LiveBlock& freed);

  void NoteGrowth(RecordId id, const Sample& sample);
  void ChargeSurvivor();
  void Cut(AddressRange range, bool lives_on = false);
  void AddMapping(const DirectMapping& mapping);
  void RetainStack(RecordId stack);
  void ReleaseStack(RecordId stack);
  void RepairMappings();

  void JoinPool(RecordId id, uintptr_t pool);
  void LeavePool(RecordId id);
  void FindChunkAround(uintptr_t address);
  void AddChunk(const LiveBlock& block);
  void RemoveChunk(const LiveBlock& block);
  void RepairPools();

  RecordId FindResource(const Resource& like) const;
  void EndResource(RecordId id, uint64_t end_millis);
  void RepairResources();

  LiveTable live_;
  Lock lock_{
      LockRank::kHeapProfile};  // Guards live_, and the rest of this group.
  StackTable stacks_;
  MappingTable mappings_;
  RecordTable<Resource> resources_;
  GrowthMap growth_;
  BufferHistories histories_;
  // By record: a ring of each pool and its samples. It derives from `pool`.
  struct PoolLink {
    uintptr_t pool;
    RecordId previous, next;
  };
  SparseArray<PoolLink, 8> pool_links_;
  // The other samples by their ranges, once the program has used a pool.
  MappingTable chunks_;
  bool has_pools_ = false, has_objects_ = false;
  // The latest sample, until it is freed. It is charged with growth only if it
  // lives to see the next: a block that comes and goes at the heap's edge did
  // not grow it.
  struct Newest {
    RecordId id = kNoRecord;
    BlockHeap heap = {};
  } newest_;
  uint64_t tosses_ = 0;
  double peak_luck_ = 0;  // For StackTable::FairPeakOf, during a read.
  uint64_t interval_ = 0;
  uint16_t reading_epoch_ = 0;

  // Frees that could not take the lock. Whoever takes it next does them first,
  // and so before it can record another block at the same address. The top byte
  // is the record's state.
  std::atomic<uintptr_t> deferred_[256] = {};
  std::atomic<bool> any_deferred_ = false;  // Set after a slot is filled.

  // Statistics; they order nothing.
  std::atomic<uint64_t> footprint_ = 0;
  std::atomic<uint64_t> lost_samples_ = 0;
  std::atomic<uint64_t> lost_bytes_ = 0;
  std::atomic<uint64_t> lost_frees_ = 0;
  std::atomic<uint64_t> lost_mapping_calls_ = 0;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_HEAP_PROFILE_H_

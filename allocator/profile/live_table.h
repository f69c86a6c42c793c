// The recorded blocks, by address, and the filter in front of them. For one
// thread at a time, except filter().

#ifndef HELDMEM_ALLOCATOR_PROFILE_LIVE_TABLE_H_
#define HELDMEM_ALLOCATOR_PROFILE_LIVE_TABLE_H_

#include <cstdint>
#include <utility>

#include "allocator/profile/free_filter.h"
#include "allocator/profile/record_table.h"
#include "platform/address_range.h"

namespace heldmem {

enum class BlockSource : uint8_t {
  kBackend,
  // A guest is an allocator that the program calls beside the backend.
  kGuestJemalloc,
  kGuestMimalloc,
  // It stands for objects in Python's arenas, though it is the backend's.
  kPython,
  kPool,
};

struct LiveBlock {
  enum class State : uint8_t {
    kVacant,
    kSampled,
    // Sampled, but inside realloc: still held, yet its address may be reused.
    kMoving,
    // Not a sample. Somebody wants to know when it is freed.
    kWatched,
    // Sampled, in a pool. It may begin where the block that holds it does.
    kPooled,
    // Not a sample: a pool that has some.
    kPool,
  };

  uintptr_t address;
  uint64_t size;
  uint64_t born_millis;
  float scale;
  RecordId stack;
  RecordId next;
  State state;
  uint8_t thinning = 0;  // `scale` includes a factor of 2^this.
  BlockSource source = BlockSource::kBackend;
  bool heads = false;  // See FairPeak.

  // The cell's bits in reverse, so that all the addresses of one byte of the
  // filter are in one chain.
  static uint64_t Hash(uintptr_t address) {
    uint32_t bits = __builtin_bswap32(FreeFilter::CellOf(address));
    bits = (bits & 0x0f0f0f0f) << 4 | (bits >> 4 & 0x0f0f0f0f);
    bits = (bits & 0x33333333) << 2 | (bits >> 2 & 0x33333333);
    bits = (bits & 0x55555555) << 1 | (bits >> 1 & 0x55555555);
    return uint64_t{bits} << 32;
  }

  uint64_t hash() const { return Hash(address); }
  bool vacant() const { return state == State::kVacant; }
  bool indexed() const {
    return state != State::kVacant && state != State::kMoving;
  }
  bool held() const {
    return state == State::kSampled || state == State::kMoving ||
           state == State::kPooled;
  }
};

class LiveTable {
 public:
  // The filter keeps at least `bytes` for each block. More means fewer frees of
  // other blocks that get past it.
  void set_filter_bytes_per_block(uint32_t bytes) { filter_density_ = bytes; }

  // Returns kNoRecord if there is no memory.
  RecordId Add(const LiveBlock& block);
  RecordId Find(uintptr_t address, LiveBlock::State state) const;
  // Calls `visit`, which may remove it, with each sample that starts in
  // `range`.
  template <typename Visit>
  void ForEachSampleIn(AddressRange range, Visit visit) {
    const auto offer = [&](RecordId id) {
      if (blocks_[id].state == LiveBlock::State::kSampled &&
          range.Contains(blocks_[id].address)) {
        visit(id);
      }
    };
    constexpr uintptr_t kStep = FreeFilter::kLessThanCell;
    if (range.size() / kStep >= end()) {
      for (RecordId id = 1; id < end(); ++id) offer(id);
      return;
    }
    for (uintptr_t at = range.start; at < range.end + kStep; at += kStep) {
      if (!filter_.MayHold(reinterpret_cast<void*>(at))) continue;
      for (RecordId id = blocks_.First(LiveBlock::Hash(at)); id != kNoRecord;) {
        offer(std::exchange(id, blocks_[id].next));
      }
    }
  }
  void ChangeState(RecordId id, LiveBlock::State state);

  const LiveBlock& operator[](RecordId id) const { return blocks_[id]; }
  RecordId end() const { return blocks_.end(); }
  const FreeFilter& filter() const { return filter_; }

  // Mends the table in a child that was forked in the middle of a change.
  void Repair();

 private:
  void GrowFilter();
  void Fill(FreeFilter::Table& table) const;
  void RefreshFilter(uintptr_t address);

  // Read by every free, so it shares no cache line with what samples write.
  alignas(64) FreeFilter filter_;
  alignas(64) RecordTable<LiveBlock> blocks_;
  uint32_t filter_density_ = 32;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_LIVE_TABLE_H_

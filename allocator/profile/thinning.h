// Bounds the cost of sampling in programs that churn large blocks.
//
// While samples cost more than 1% of a CPU, those from call paths whose blocks
// are freed at once are kept with probability 2^-k, and weigh 2^k times as
// much. k is fixed before the sample is kept or dropped, so every sum stays
// unbiased. A call path loses its thinning as soon as one of its blocks is seen
// to survive.
//
// Churn goes round a few addresses, and blocks that are kept each need a new
// one. So a run of new addresses is not thinned, within an allowance: a path
// that begins to keep its blocks is sampled in full from its first few.

#ifndef HELDMEM_ALLOCATOR_PROFILE_THINNING_H_
#define HELDMEM_ALLOCATOR_PROFILE_THINNING_H_

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "allocator/profile/free_filter.h"

namespace heldmem {

// Any thread may use it without a lock. Its atomics order nothing: a race can
// only make k less well chosen.
class Thinner {
 public:
  // One thread's latest sample, until it is known whether that survives.
  struct Probe {
    const void* block;
    int32_t patience;  // In bytes that the thread may still allocate.
    uint16_t slot : 15;
    uint16_t address_was_new : 1;  // At the last sample point.
    uint16_t allowance_used;  // In sample points that it will take to regain.
  };

  // No sample stands for more than 2^this sampling intervals.
  static constexpr int kMostLevel = 6;

  void Configure(uint64_t interval) { interval_ = interval; }

  // Whether sampling costs too much. If not, only CountCost need be called.
  bool active() const { return level_.load(std::memory_order_relaxed) > 0; }

  // Call at each sample point, before its block is recorded. `call path` is a
  // hash of the innermost frames. Returns k.
  int LevelFor(uint64_t path, const void* block, size_t size,
               const FreeFilter& recorded, Probe& probe);

  // Call for each sample that is kept.
  void Follow(uint64_t path, const void* block, Probe& probe);

  void CountCost(uint64_t nanos, uint64_t now_millis);

  // For a sample that was kept at `level`.
  void CountPassedOver(int level) {
    passed_over_.fetch_add((uint64_t{1} << level) - 1,
                           std::memory_order_relaxed);
  }

  // An estimate.
  uint64_t passed_over() const { return passed_over_; }

 private:
  // Its pages are touched only once sampling costs too much.
  static constexpr int kSlotBits = 13;
  // A call path may have any slot of one cache line.
  static constexpr uint32_t kWays = 4;

  static constexpr int kAddressBits = 12;

  struct CallPath {
    std::atomic<uint64_t> hash;
    std::atomic<uint32_t> freed_in_a_row;
    std::atomic<uint16_t> survivors;
    // Raised by its own samples, and lowered by those that want its slot.
    std::atomic<uint16_t> credit;
  };

  // The slot that it has, or else the one that it could win soonest.
  uint32_t SlotOf(uint64_t path) const;
  // Whether no sample point of the last two windows had a block there.
  bool IsNewAddress(const void* block, size_t size);
  bool SparesNewAddress(const void* block, size_t size, Probe& probe);
  void Settle(Probe& probe, bool survived);

  uint64_t interval_ = 0;
  std::atomic<int> level_ = 0;
  std::atomic<uint32_t> windows_ = 0;
  // Written by every sample, so kept apart from what all sample points read.
  alignas(64) std::atomic<uint64_t> window_start_millis_ = 0;
  std::atomic<uint64_t> window_nanos_ = 0;
  std::atomic<uint64_t> passed_over_ = 0;
  alignas(64) CallPath paths_[1 << kSlotBits] = {};
  // The hash of an address, plus the number of the window in which it was seen.
  std::atomic<uint32_t> addresses_[1 << kAddressBits] = {};
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_THINNING_H_

// In the copy: divides memory into blocks, what is certainly no root, and the
// rest. Whatever is in doubt stays with the rest, which can only make a lost
// block seem reachable.

#ifndef HELDMEM_ALLOCATOR_SCAN_HEAP_LAYOUT_H_
#define HELDMEM_ALLOCATOR_SCAN_HEAP_LAYOUT_H_

#include <cstdint>
#include <optional>

#include "allocator/backend/statistics.h"
#include "allocator/memory/regions.h"
#include "allocator/profile/live_table.h"
#include "allocator/scan/block_map.h"
#include "allocator/scan/findings.h"
#include "allocator/scan/freeze.h"
#include "allocator/scan/touched_pages.h"
#include "base/pages.h"
#include "base/range_set.h"

namespace heldmem {

struct ScannedSample {
  uintptr_t block;  // Its start in the BlockMap; or 0 if it cannot be judged.
  uint64_t size;
  float scale;
  RecordId stack;
  BlockSource source;
  bool is_own;  // Made by this process, and before the snapshot's moment.
};

// The process, as the copy has it.
struct Copied {
  const StableVector<Region>& regions;
  const StableVector<StillThread>& threads;
  AddressRange java_heap;
  ScanFindings& findings;
};

class HeapLayout final : public BlockSink {
 public:
  explicit HeapLayout(const Copied& process) : process_(process) {}
  ~HeapLayout() { stacks_.Clear(); }

  // Moves each of `samples` to the start of its block. Returns false, and
  // changes none, if they show that the allocator's bounds are wrong.
  bool Build(std::span<ScannedSample> samples, bool asks_allocator);

  BlockMap& blocks() { return blocks_; }
  RangeSet& no_roots() { return no_roots_; }
  // The one that `thread` began on, or nothing.
  AddressRange StackOf(const StillThread& thread) const;
  bool has_bounds() const { return has_bounds_; }
  bool out_of_memory() const { return out_of_memory_; }

  void AddHeap(AddressRange range) override {
    out_of_memory_ |= !no_roots_.Add(range);
  }
  void AddBlock(AddressRange block) override;
  std::span<const AddressRange> OlderMemory() const override {
    return older_.ranges();
  }
  bool Try(void (*function)(void*), void* argument) override;

 private:
  void DivideUnlisted(bool takes_glibc);
  void SkipData(const link_map& object);
  void SkipUnusedStacks();
  bool Fits(const ScannedSample& sample) const;
  void Place(ScannedSample& sample);
  void NoteTouchedPages();

  const Copied& process_;
  BlockMap blocks_;
  RangeSet no_roots_, older_;
  StableVector<AddressRange> stacks_;
  uint64_t block_count_ = 0;
  bool has_bounds_ = false, out_of_memory_ = false;
};

// Calls `visit` with each run of `range`, within `region`, that may hold
// something that the program wrote.
template <typename Visit>
void ForEachWrittenRun(const Region& region, AddressRange range, Visit visit) {
  range = range.Within(region.range);
  if (range.empty() || !region.is_private || region.is_device) return;
  if (region.swapped > 0) return visit(range);
  if (region.anonymous + region.hugetlb == 0) return;
  ForEachTouchedRun(range, [&](AddressRange run) {
    visit(run);
    return true;
  });
}

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_HEAP_LAYOUT_H_

// In the copy: remembers by which way the marker first came to each sample.

#ifndef HELDMEM_ALLOCATOR_SCAN_TRAILS_H_
#define HELDMEM_ALLOCATOR_SCAN_TRAILS_H_

#include <cstdint>
#include <span>

#include "allocator/scan/findings.h"
#include "allocator/scan/heap_layout.h"
#include "allocator/scan/marker.h"
#include "base/hash_index.h"
#include "base/pages.h"
#include "base/range_set.h"
#include "schema/figures.h"

namespace heldmem {

// A block on the way, and the trail before it. Trail 0 is empty.
struct TrailStep {
  uint32_t before;
  RecordId stack;
  uintptr_t vtable;
  bool operator==(const TrailStep&) const = default;
};

struct Way {
  schema::RootKind root = schema::RootKind::kNoRoot;
  uint32_t trail = 0;
  // The address of a global or within a mapping, or a thread's position.
  uintptr_t place = 0;
  uintptr_t vtable = 0;  // The sample's own.
};

class Trails final : public Marker::Observer {
 public:
  Trails(const Copied& process, BlockMap& blocks,
         std::span<const ScannedSample> samples);

  // What is marked next comes from such a root.
  void BeginRoot(schema::RootKind kind, uint32_t thread = 0) {
    root_ = kind, thread_ = thread;
  }

  // The trail that goes on from `before` through a block.
  uint32_t Extend(uint32_t before, RecordId stack, uintptr_t vtable);
  uintptr_t VtableOf(uintptr_t block) const;

  std::span<Way> ways() const { return ways_.span(); }  // By sample.
  const StableVector<TrailStep>& steps() const { return steps_; }
  bool out_of_memory() const { return out_of_memory_; }

  uint32_t OnMarked(uintptr_t block, uint32_t trail, uintptr_t from) override;
  void OnScanned(uint64_t bytes) override;

 private:
  ScanFindings& findings_;
  BlockMap& blocks_;
  std::span<const ScannedSample> samples_;
  HashIndex sample_index_, step_index_;
  RangeSet constants_;  // Where vtables can be.
  MappedArray<Way> ways_;
  StableVector<TrailStep> steps_;
  schema::RootKind root_ = schema::RootKind::kNoRoot;
  uint32_t thread_ = 0;
  uint64_t scanned_bytes_ = 0;
  bool out_of_memory_ = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_SCAN_TRAILS_H_

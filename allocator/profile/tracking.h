// Joins the sampler, the unwinder and the tables, for the entry points.

#ifndef HELDMEM_ALLOCATOR_PROFILE_TRACKING_H_
#define HELDMEM_ALLOCATOR_PROFILE_TRACKING_H_

#include <cstddef>

#include "allocator/profile/heap_profile.h"
#include "unwind/code_map.h"

namespace heldmem {

// Neither is ever destroyed: threads allocate until the process is gone.
[[gnu::visibility("hidden")]] extern constinit HeapProfile heap_profile;
[[gnu::visibility("hidden")]] extern constinit CodeMap code_map;

// Call these before any block is recorded; the second only once.
void StartTracking(uint64_t sample_interval, bool may_thin);
void FollowCode();

// Has each thread that records a block call `hook` afterwards, outside the
// backend.
void AfterEachSample(void (*hook)());

// About how many samples have been passed over; see thinning.h.
uint64_t ThinnedSamples();

// The fast path of free: false for nearly every block that is not recorded.
[[gnu::always_inline]] inline bool MayBeRecorded(const void* block) {
  return heap_profile.filter().MayHold(block);
}

// Where a sampled block came from, and how it was picked.
struct BlockOrigin {
  // NOLINTNEXTLINE(google-explicit-constructor): the source mostly says all.
  BlockOrigin(BlockSource from = BlockSource::kBackend) : source(from) {}

  BlockSource source;
  // It was looked at with a chance of 2^-level, and the sampler then counted it
  // 2^boost times. The boost is at most the level.
  uint8_t level = 0;
  uint8_t boost = 0;
  uintptr_t pool = 0;
};

// Records a sampled block under the calling thread's stack.
void RecordBlock(const void* block, size_t size, BlockOrigin origin = {});

// Tells how to ask the backend where a live block lies. Call before any is
// recorded.
void LocateBlocksWith(BlockHeap (*locate)(const void* block));

// These record what was made under the calling thread's stack.
void RecordMapping(const MappingCall& call);
void RecordResource(const Resource& resource);

// While it lives, this thread's mappings are a runtime's own, and have that
// `frame` for their stack.
class RuntimeMappings {
 public:
  explicit RuntimeMappings(FrameId frame);
  ~RuntimeMappings();
  RuntimeMappings(const RuntimeMappings&) = delete;
  RuntimeMappings& operator=(const RuntimeMappings&) = delete;
};

// Call before the backend frees `block`, or the kernel `range`.
void ForgetBlock(const void* block);
void ForgetMapping(AddressRange range);

namespace internal {
// This thread's last block or mapping that was recorded.
extern constinit thread_local AddressRange newest_memory;
}  // namespace internal

// Follows one block through realloc or the like.
class BlockMove {
 public:
  // Construct before the backend may move `block`.
  explicit BlockMove(const void* block);

  void Failed() const { heap_profile.EndMove(id_, /*still_in_place=*/true); }

  // The old block is gone. `moved` may be null.
  void Done(const void* moved, size_t size, bool sampled,
            BlockSource source = BlockSource::kBackend) const;

 private:
  RecordId id_;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_PROFILE_TRACKING_H_

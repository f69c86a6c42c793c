#include "allocator/profile/tracking.h"

#include "allocator/profile/frame_buffer.h"
#include "allocator/profile/sampler.h"
#include "base/clock.h"
#include "base/float_guard.h"
#include "unwind/find_object.h"
#include "unwind/java/jvm.h"
#include "unwind/loaded_object.h"

namespace heldmem {

constinit HeapProfile heap_profile;
constinit CodeMap code_map;

namespace {

HeapPlace (*locate_block)(const void* block) = nullptr;

uintptr_t AddressOf(const void* block) {
  return reinterpret_cast<uintptr_t>(block);
}

// The loader frees an object's link_map with free, still holding its lock. That
// tells of every unloading, libc's own included, before the address is reused.
bool WatchForUnloading(const link_map* object) {
  return heap_profile.Watch(AddressOf(object));
}

}  // namespace

void StartTracking(uint64_t sample_interval) {
  heap_profile.Configure(sample_interval);
  PrepareToFindObjects();
  code_map.Configure(WatchForUnloading, /*hidden=*/OwnObject());
}

void RecordBlock(const void* block, size_t size, RecordId replaces) {
  const FloatGuard guard;
  const float scale = SampleScale(size);
  const FrameBuffer buffer;
  if (buffer.frames().empty() || heap_profile.InterruptedOnThisThread()) {
    heap_profile.EndMove(replaces, /*still_in_place=*/false);
    return heap_profile.CountLoss(size, scale);
  }
  const size_t depth =
      WalkMixedStack(code_map, buffer.frames(), buffer.scratch());
  heap_profile.Record(
      {AddressOf(block), size, scale, CoarseMillis(),
       buffer.frames().first(depth),
       locate_block == nullptr ? HeapPlace{} : locate_block(block)},
      replaces);
}

void LocateBlocksWith(HeapPlace (*locate)(const void*)) {
  locate_block = locate;
}

void RecordMapping(AddressRange range, bool replaces) {
  const FloatGuard guard;
  const FrameBuffer buffer;
  static constexpr FrameId kNoStack[] = {kBrokenFrame};
  std::span<const FrameId> frames = kNoStack;
  if (!buffer.frames().empty() && !heap_profile.InterruptedOnThisThread()) {
    frames = buffer.frames().first(
        WalkMixedStack(code_map, buffer.frames(), buffer.scratch()));
  }
  heap_profile.RecordMapping(range, frames, replaces);
}

void ForgetBlock(const void* block) {
  if (block != nullptr && heap_profile.filter().LikelyHolds(block) &&
      heap_profile.Forget(AddressOf(block))) {
    code_map.ForgetObject(static_cast<const link_map*>(block));
  }
}

BlockMove::BlockMove(const void* block)
    : id_(block != nullptr && heap_profile.filter().LikelyHolds(block)
              ? heap_profile.BeginMove(AddressOf(block))
              : kNoRecord) {}

void BlockMove::Done(const void* moved, size_t size, bool sampled) const {
  if (sampled && moved != nullptr) {
    RecordBlock(moved, size, id_);
  } else {
    heap_profile.EndMove(id_, /*still_in_place=*/false);
  }
}

}  // namespace heldmem

#include "allocator/profile/tracking.h"

#include <atomic>
#include <span>

#include "allocator/profile/frame_buffer.h"
#include "allocator/profile/sampler.h"
#include "allocator/profile/thinning.h"
#include "base/fork.h"
#include "platform/cpu.h"
#include "platform/loader/find_object.h"
#include "platform/loader/loaded_object.h"
#include "unwind/call_path_hash.h"
#include "unwind/runtimes/runtimes.h"

namespace heldmem {

constinit HeapProfile heap_profile;
constinit CodeMap code_map;
constinit thread_local AddressRange internal::newest_memory = {};

namespace {

BlockHeap (*locate_block)(const void* block) = nullptr;

// Set once, while other threads may be sampling. It publishes what start-up
// set.
std::atomic<void (*)()> after_sample = nullptr;

bool thinning_allowed = false;
constinit Thinner thinner;
constinit CallPathHasher call_path_hasher;
constinit thread_local Thinner::Probe probe = {};
constinit thread_local FrameId runtime_mapping = kHiddenFrame;

uintptr_t AddressOf(const void* block) {
  return reinterpret_cast<uintptr_t>(block);
}

// The loader frees an object's link_map with free, still holding its lock. That
// tells of every unloading, libc's own included, before the address is reused.
bool WatchForUnloading(const link_map* object) {
  return heap_profile.Watch(AddressOf(object));
}

// What recording and forgetting a sample takes, as //bench measures it. Reading
// a clock would cost a tenth as much again.
uint64_t CostNanos(std::span<const FrameId> frames) {
  constexpr uint64_t kPerSample = 400, kPerFrame = 10, kPerRuntimeFrame = 120;
  uint64_t nanos = kPerSample;
  for (const FrameId frame : frames) {
    nanos += frame >= kFirstRuntimeFrame ? kPerRuntimeFrame : kPerFrame;
  }
  return nanos;
}

[[gnu::noinline]] void RecordSample(const void* block, size_t size,
                                    BlockOrigin origin, int thinning,
                                    RecordId replaces) {
  const FloatGuard guard;
  const float scale = SampleScale(size << origin.boost) *
                      static_cast<float>(1 << (thinning + origin.level));
  const FrameBuffer buffer;
  if (buffer.frames().empty() || heap_profile.InterruptedOnThisThread()) {
    heap_profile.EndMove(replaces, /*still_in_place=*/false);
    return heap_profile.CountLoss(size, scale);
  }
  const std::span<const FrameId> frames =
      buffer.frames().first(WalkMixedStack(code_map, buffer.frames()));
  const uint64_t now = BirthMillis();
  heap_profile.Record(
      {AddressOf(block), size, scale, now, frames,
       locate_block == nullptr || origin.source != BlockSource::kBackend
           ? BlockHeap{}
           : locate_block(block),
       static_cast<uint8_t>(thinning), origin.source,
       static_cast<uint8_t>(origin.level - origin.boost), origin.pool},
      replaces);
  if (origin.source != BlockSource::kPool) {
    internal::newest_memory = {AddressOf(block), AddressOf(block) + size};
  }
  if (thinning_allowed) thinner.CountCost(CostNanos(frames), now);
}

template <typename Record>
void WithThisStack(Record record) {
  const FloatGuard guard;
  const FrameBuffer buffer;
  static constexpr FrameId kNoStack[] = {kBrokenFrame};
  std::span<const FrameId> frames = kNoStack;
  if (!buffer.frames().empty() && !heap_profile.InterruptedOnThisThread()) {
    frames = buffer.frames().first(WalkMixedStack(code_map, buffer.frames()));
  }
  record(frames);
}

void RunHook() {
  if (const auto hook = after_sample.load()) hook();
}

}  // namespace

void StartTracking(uint64_t sample_interval, bool may_thin) {
  heap_profile.Configure(sample_interval);
  thinning_allowed = may_thin;
  thinner.Configure(sample_interval);
}

void FollowCode() {
  PrepareToFindObjects();
  code_map.Configure(WatchForUnloading, /*hidden=*/OwnObject(), NoticeObject);
}

void AfterEachSample(void (*hook)()) { after_sample = hook; }

uint64_t ThinnedSamples() { return thinner.passed_over(); }

void RecordBlock(const void* block, size_t size, BlockOrigin origin) {
  int thinning = 0;
  uint64_t path = thinner.active() ? call_path_hasher.Hash(code_map)
                                   : CallPathHasher::kUnknown;
  if (path != CallPathHasher::kUnknown) {
    path ^= HashRuntimePosition();
    thinning =
        thinner.LevelFor(path, block, size, heap_profile.filter(), probe);
    if (!KeepsThinnedSample(thinning)) return;
    thinner.Follow(path, block, probe);
    if (thinning > 0) thinner.CountPassedOver(thinning);
  }
  RecordSample(block, size, origin, thinning, kNoRecord);
  RunHook();
}

void LocateBlocksWith(BlockHeap (*locate)(const void*)) {
  locate_block = locate;
}

void RecordMapping(const MappingCall& call) {
  const auto record_as = [&](FrameId frame) {
    const FloatGuard guard;
    MappingCall own = call;
    if (frame == kPythonArenasFrame) own.kind = ResourceKind::kPythonArena;
    if (frame == kGoHeapFrame) own.kind = ResourceKind::kGoMapping;
    heap_profile.RecordMapping(own, std::span(&frame, 1));
  };
  if (runtime_mapping != kHiddenFrame) return record_as(runtime_mapping);
  WithThisStack([&](auto frames) {
    // After the walk, in which its runtime may first have been noticed.
    const FrameId heap = heap_profile.InterruptedOnThisThread()
                             ? kHiddenFrame
                             : HeapBeingMapped(code_map);
    heap == kHiddenFrame ? heap_profile.RecordMapping(call, frames)
                         : record_as(heap);
  });
  internal::newest_memory = call.range;
}

RuntimeMappings::RuntimeMappings(FrameId frame) { runtime_mapping = frame; }
RuntimeMappings::~RuntimeMappings() { runtime_mapping = kHiddenFrame; }

void RecordResource(const Resource& resource) {
  WithThisStack(
      [&](auto frames) { heap_profile.RecordResource(resource, frames); });
}

void ForgetBlock(const void* block) {
  if (block == nullptr || !heap_profile.filter().LikelyHolds(block)) return;
  NoticeRelease();
  if (heap_profile.Forget(AddressOf(block))) {
    code_map.ForgetObject(static_cast<const link_map*>(block));
  }
}

void ForgetMapping(AddressRange range) {
  NoticeRelease();
  heap_profile.ForgetMapping(range);
}

BlockMove::BlockMove(const void* block)
    : id_(block != nullptr && heap_profile.filter().LikelyHolds(block)
              ? heap_profile.BeginMove(AddressOf(block))
              : kNoRecord) {}

void BlockMove::Done(const void* moved, size_t size, bool sampled,
                     BlockSource source) const {
  if (sampled && moved != nullptr) {
    // Never thinned: a buffer that is resized often seems short-lived.
    RecordSample(moved, size, source, /*thinning=*/0, id_);
    RunHook();
  } else {
    heap_profile.EndMove(id_, /*still_in_place=*/false);
  }
}

}  // namespace heldmem

#include "allocator/memory/arena_estimates.h"

#include <algorithm>

#include "allocator/backend/backend.h"
#include "allocator/backend/glibc_chunk.h"
#include "allocator/memory/chunk_sweep.h"
#include "allocator/profile/estimate.h"

namespace heldmem {
namespace {

// What a sweep of small chunks gets through.
constexpr uint64_t kSweptBytesPerMilli = 3 << 18;

// An arena's bytes in use, by its chunks and by the samples that lie in it.
class InUse {
 public:
  explicit InUse(const SampleList& samples) : samples_(samples) {}

  void Add(const ArenaFigures& arena, const AllocatorStatistics& statistics) {
    counted_ += static_cast<double>(arena.in_use);
    const std::span<const LiveSample> all = samples_.items();
    for (uint32_t i = arena.first_heap; i < arena.heaps_end; ++i) {
      const AddressRange heap = statistics.heaps[i].range;
      for (auto sample = std::ranges::lower_bound(all, heap.start, {},
                                                  &LiveSample::address);
           sample != all.end() && sample->address < heap.end; ++sample) {
        if (sample->size == 0) continue;
        sampled_ += Estimate::OfSample(
            ThisBackend().controls.rounded_size(sample->size),
            sample->weight / static_cast<double>(sample->size));
      }
    }
  }

  uint64_t sampled() const { return static_cast<uint64_t>(sampled_.bytes); }
  bool CountIsTooHigh() const {
    return IsBeyondChance(counted_ - sampled_.bytes);
  }
  bool CountIsTooLow() const {
    return IsBeyondChance(sampled_.bytes - counted_);
  }

 private:
  // Samples miss what threads have cached, and a few blocks altogether.
  bool IsBeyondChance(double excess) const {
    excess -= counted_ / 32 + 8 * static_cast<double>(samples_.interval()) +
              (1 << 20);
    return excess > 0 && excess * excess > 9 * sampled_.variance;
  }

  const SampleList& samples_;
  double counted_ = 0;
  Estimate sampled_;
};

template <typename Visit>
void ForEachEstimated(AllocatorStatistics& statistics, Visit visit) {
  for (uint32_t i = 0; i < statistics.arenas.size(); ++i) {
    if (statistics.arenas[i].is_estimate) visit(statistics.arenas[i]);
  }
}

// A list that is changing can seem to end before it does, time and again.
void DoubtBusyArenas(AllocatorStatistics& statistics,
                     const SampleList& samples) {
  for (uint32_t i = 0; i < statistics.arenas.size(); ++i) {
    ArenaFigures& arena = statistics.arenas[i];
    if (!arena.was_busy) continue;
    InUse in_use(samples);
    in_use.Add(arena, statistics);
    arena.is_estimate |= in_use.CountIsTooHigh() || in_use.CountIsTooLow();
  }
}

enum class Swept : uint8_t { kNothing, kSome, kAllButFastChunks, kAll };

Swept SweepArenas(AllocatorStatistics& statistics, Residency& residency,
                  uint64_t millis) {
  auto budget = WorkBudget::ForWalk(millis);
  const uint64_t most =
      budget.nanos_left() / kNanosPerMilli * kSweptBytesPerMilli;
  uint64_t bytes = 0;
  bool has_fast_chunks = false;
  ForEachEstimated(statistics, [&](const ArenaFigures& arena) {
    has_fast_chunks |= arena.largest_fast_chunk != 0;
    for (uint32_t i = arena.first_heap; i < arena.heaps_end && bytes <= most;
         ++i) {
      bytes +=
          residency.CountResident(statistics.heaps[i].range, most + 1 - bytes)
              .bytes;
    }
  });
  if (bytes > most) return Swept::kNothing;
  ForEachEstimated(statistics, [&](ArenaFigures& arena) {
    if (!budget.spent()) SweepArena(arena, statistics, residency, budget);
  });
  if (budget.spent()) return Swept::kSome;
  return has_fast_chunks && !FastLinksAreScrambled() ? Swept::kAllButFastChunks
                                                     : Swept::kAll;
}

void SetInUse(ArenaFigures& arena, uint64_t in_use) {
  const uint64_t size = arena.in_use + arena.free;
  arena.in_use = std::min(in_use, size);
  arena.free = size - arena.in_use;
  arena.free_by_size = {};
}

}  // namespace

bool CompleteArenas(AllocatorStatistics& statistics, const SampleList& samples,
                    Residency& residency, uint64_t sweep_millis) {
  DoubtBusyArenas(statistics, samples);
  const Swept swept = SweepArenas(statistics, residency, sweep_millis);
  InUse all(samples);
  ForEachEstimated(statistics, [&](const ArenaFigures& arena) {
    all.Add(arena, statistics);
  });
  // After a whole sweep, an excess is in blocks that were allocated behind our
  // back.
  if (swept != Swept::kSome && !all.CountIsTooLow() &&
      (swept == Swept::kAll || !all.CountIsTooHigh())) {
    return true;
  }
  ForEachEstimated(statistics, [&](ArenaFigures& arena) {
    InUse in_use(samples);
    in_use.Add(arena, statistics);
    SetInUse(arena, in_use.sampled());
  });
  return false;
}

}  // namespace heldmem

#include "allocator/memory/chunk_sweep.h"

#include <algorithm>

#include "allocator/backend/glibc_chunk.h"
#include "platform/cpu.h"
#include "platform/page.h"

namespace heldmem {
namespace {

class Sweep {
 public:
  Sweep(ArenaFigures& arena, AllocatorStatistics& statistics,
        Residency& residency, WorkBudget& budget)
      : arena_(arena),
        statistics_(statistics),
        residency_(residency),
        budget_(budget),
        largest_fast_(FastLinksAreScrambled() ? arena.largest_fast_chunk : 0) {
    for (uint32_t i = arena.first_heap; i < arena.heaps_end; ++i) {
      const AddressRange heap = statistics.heaps[i].range;
      extent_ = {std::min(extent_.start, heap.start),
                 std::max(extent_.end, heap.end)};
    }
  }

  void Through(const Heap& heap) {
    end_ = heap.top;
    for (uintptr_t at = heap.range.start; (at = FindChunk(at)) < end_;) {
      at = Follow(at) + Chunk::kAlignment;
    }
  }

 private:
  // Zeros if it is out of reach.
  Chunk Read(uintptr_t address) {
    const bool readable = reader_.HasCopy(address) ||
                          (budget_.Allows() && residency_.IsResident(address));
    return readable ? reader_.Read(address) : Chunk{};
  }

  bool Fits(uintptr_t address, const Chunk& chunk) const {
    return chunk.IsPlausible() && chunk.size() <= end_ - address;
  }

  // Whether a few headers in a row lead on from `address`.
  bool StartsChain(uintptr_t address) {
    constexpr int kLinks = 4;
    for (int link = 0; link < kLinks && address != end_; ++link) {
      const Chunk chunk = Read(address);
      if (!Fits(address, chunk) ||
          (link == 0 && (chunk.size_and_flags & Chunk::kPreviousInUse) == 0)) {
        return false;
      }
      address += chunk.size();
    }
    return true;
  }

  // Where a heap starts, and where the program has changed it under us.
  uintptr_t FindChunk(uintptr_t from) {
    for (uintptr_t at = from; at < end_ && !budget_.spent();
         at += Chunk::kAlignment) {
      if (at % PageSize() == 0) at = residency_.NextResident({at, end_});
      if (at < end_ && StartsChain(at)) return at;
    }
    return end_;
  }

  // A link to a thread's cache looks alike, but such caches are small.
  bool LooksFast(uintptr_t address, const Chunk& chunk) const {
    const uintptr_t link = Unscramble(address, chunk.forward);
    return chunk.size() <= largest_fast_ && link % Chunk::kAlignment == 0 &&
           extent_.Contains(link);
  }

  // Returns where the headers stopped making sense.
  uintptr_t Follow(uintptr_t at) {
    for (Chunk chunk = Read(at); Fits(at, chunk);) {
      const uintptr_t end = at + chunk.size();
      const Chunk next = Read(end);
      if ((next.size_and_flags & Chunk::kPreviousInUse) == 0) {
        // It may have been cut or merged since its header was read.
        const uint64_t size = std::min(next.previous_size, chunk.size());
        if (size % Chunk::kAlignment == 0 && next.size() != 0) {
          statistics_.AddFreeChunk(arena_, {end - size, end});
        }
      } else if (LooksFast(at, chunk)) {
        statistics_.AddFreeChunk(arena_, {at, end});
      }
      at = end;
      chunk = next;
    }
    return at;
  }

  ArenaFigures& arena_;
  AllocatorStatistics& statistics_;
  Residency& residency_;
  WorkBudget& budget_;
  const uint64_t largest_fast_;
  AddressRange extent_ = {UINTPTR_MAX, 0};  // Around all of its heaps.
  uintptr_t end_ = 0;
  ChunkReader reader_;
};

}  // namespace

void SweepArena(ArenaFigures& arena, AllocatorStatistics& statistics,
                Residency& residency, WorkBudget& budget) {
  statistics.ForgetFreeChunks(arena);
  Sweep sweep(arena, statistics, residency, budget);
  for (uint32_t i = arena.first_heap; i < arena.heaps_end; ++i) {
    sweep.Through(statistics.heaps[i]);
  }
}

}  // namespace heldmem

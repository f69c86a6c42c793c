// What an allocator says about itself.

#ifndef HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_
#define HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "allocator/backend/free_map.h"
#include "allocator/backend/work_budget.h"
#include "base/pages.h"
#include "base/range_set.h"
#include "base/text.h"
#include "platform/address_range.h"
#include "schema/figures.h"

namespace heldmem {

struct SizeClassStorage {
  template <typename Element>
  using List = std::array<Element, 48>;
};

struct ArenaFigures : schema::Arena<SizeClassStorage> {
  void AddFree(uint64_t piece_size, uint64_t bytes) {
    free += bytes;
    free_by_size[std::min<size_t>(std::bit_width(piece_size | 1),
                                  std::size(free_by_size)) -
                 1] += bytes;
  }

  // The rest is for glibc. Its heaps are these of AllocatorStatistics::heaps.
  uint32_t first_heap = 0;
  uint32_t heaps_end = 0;
  uint64_t largest_fast_chunk = 0;
  // The program changed its lists while they were read.
  bool was_busy = false;
};

// A stretch of addresses that belongs to one of glibc's arenas.
struct Heap {
  AddressRange range;
  uintptr_t top;  // From here on it is free, and in no list.
  // Free pages at its end are beyond the reach of malloc_trim.
  bool keeps_its_top;
};

// A live sample, as the memory figures need it.
struct LiveSample {
  uintptr_t address;
  uint64_t size;
  double weight;  // The bytes that it stands for.
  uint32_t stack;
  // Free bytes for each live one in its slab; negative if not known.
  float slab_waste = -1;
  bool is_inherited = false;
};

class AllocatorStatistics {
 public:
  AllocatorStatistics() = default;
  ~AllocatorStatistics() {
    arenas.Clear();
    heaps.Clear();
  }
  AllocatorStatistics(const AllocatorStatistics&) = delete;
  AllocatorStatistics& operator=(const AllocatorStatistics&) = delete;

  void AddSetting(std::string_view name, int64_t value) {
    in_force.Append(name, value < 0 ? "=-" : "=",
                    Decimal{static_cast<uint64_t>(value < 0 ? -value : value)},
                    '\0');
  }

  // Moves a chunk of one of the arena's heaps from `in_use` to `free`.
  void AddFreeChunk(ArenaFigures& arena, AddressRange chunk) {
    const uint64_t bytes = free_map.Add(chunk);
    arena.AddFree(chunk.size(), bytes);
    arena.in_use -= bytes;
  }

  // Leaves all of the arena in use but its top.
  void ForgetFreeChunks(ArenaFigures& arena) {
    arena.in_use = arena.free = 0;
    arena.free_by_size = {};
    for (uint32_t i = arena.first_heap; i < arena.heaps_end; ++i) {
      free_map.Remove(heaps[i].range);
      arena.in_use += heaps[i].range.size();
      AddFreeChunk(arena, {heaps[i].top, heaps[i].range.end});
    }
  }

  bool has_arenas = false;
  StableVector<ArenaFigures> arenas;
  StableVector<Heap> heaps;
  FreeMap free_map;  // Of `heaps`.
  // Where glibc's main arena ends, if it is in pieces that nothing lists; or 0.
  uintptr_t scattered_top_end = 0;
  // Free memory that a trim would give back, if the allocator knows.
  std::optional<uint64_t> purgeable;
  Text<256> in_force;  // Each name=value ends in a zero byte.
  Text<32> version;
};

// Takes an allocator's memory, in any order.
class BlockSink {
 public:
  // It holds no pointer of the program's, but for the blocks in it.
  virtual void AddHeap(AddressRange range) = 0;
  // It may be in use.
  virtual void AddBlock(AddressRange block) = 0;
  // Anonymous memory, in order, of which some may be the allocator's from
  // before we were attached.
  virtual std::span<const AddressRange> OlderMemory() const = 0;
  // Calls `function`. Returns false if that faulted.
  virtual bool Try(void (*function)(void*), void* argument) = 0;

 protected:
  ~BlockSink() = default;
};

// What we can ask of a backend; null where it has no answer.
struct BackendControls {
  // Whether `read_statistics` must be called as `trim` must: by a thread that
  // libc knows, and that is not inside the allocator.
  bool statistics_need_libc_thread = false;
  // Leaves out what the budget does not allow.
  void (*read_statistics)(std::span<LiveSample> samples, WorkBudget& budget,
                          AllocatorStatistics& statistics) = nullptr;
  // Whether it would take too long, whatever the budget. For any thread of
  // ours.
  bool (*reading_is_slow)() = nullptr;
  void (*trim)() = nullptr;
  // The size that the backend gives a block.
  size_t (*rounded_size)(size_t size) = nullptr;
  // Appends the parts of one of the backend's mappings that a trim would give
  // back. Returns false if it cannot tell.
  bool (*list_trimmable)(AddressRange mapping,
                         StableVector<AddressRange>& stretches) = nullptr;
  // Adds what it has mapped without our seeing it. For any thread of ours.
  void (*list_mappings)(RangeSet& mappings) = nullptr;
  // Only in a copy of the process, on a thread that libc knows, and with no
  // thread inside the allocator. Returns false if it cannot tell.
  bool (*list_blocks)(BlockSink& sink) = nullptr;
  // Whether a thread may be inside it, whenever any of these is called.
  bool is_always_whole = false;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_

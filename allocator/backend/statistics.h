// What an allocator says about itself.

#ifndef HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_
#define HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "base/pages.h"
#include "base/sparse_array.h"
#include "base/text.h"
#include "platform/address_range.h"
#include "platform/cpu.h"
#include "platform/page.h"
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
};

// A stretch of addresses that belongs to one of glibc's arenas.
struct Heap {
  AddressRange range;
  uint32_t arena;  // An index into `arenas`.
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
};

class AllocatorStatistics {
 public:
  AllocatorStatistics() = default;
  ~AllocatorStatistics() {
    arenas.Clear();
    heaps.Clear();
    free_in_page_.Clear();
  }
  AllocatorStatistics(const AllocatorStatistics&) = delete;
  AllocatorStatistics& operator=(const AllocatorStatistics&) = delete;

  void AddSetting(std::string_view name, int64_t value) {
    in_force.Append(name, value < 0 ? "=-" : "=",
                    Decimal{static_cast<uint64_t>(value < 0 ? -value : value)},
                    '\0');
  }

  // False if there is no memory.
  bool MarkFree(AddressRange range) {
    for (uintptr_t page = PageStart(range.start); page < range.end;
         page += PageSize()) {
      uint16_t* free = free_in_page_.Make(page / PageSize());
      if (free == nullptr) return false;
      *free += range.Within({page, page + PageSize()}).size() / kGrain;
    }
    return true;
  }
  uint64_t FreeInPage(uintptr_t page) const {
    const uint16_t* free = free_in_page_.Find(page / PageSize());
    return free == nullptr ? 0 : *free * kGrain;
  }

  bool has_arenas = false;
  StableVector<ArenaFigures> arenas;
  StableVector<Heap> heaps;
  // Free memory that a trim would give back, if the allocator knows.
  std::optional<uint64_t> purgeable;
  Text<256> in_force;  // Each name=value ends in a zero byte.
  Text<32> version;

 private:
  // Free chunks are multiples of it, and a page has fewer than 2^16.
  static constexpr uint64_t kGrain = 8;

  SparseArray<uint16_t, 11> free_in_page_;
};

// What we can ask of a backend; null where it has no answer. The first two must
// be called by a thread of the program's that is not inside the allocator.
struct BackendControls {
  void (*read_statistics)(std::span<LiveSample> samples,
                          AllocatorStatistics& statistics) = nullptr;
  void (*trim)() = nullptr;
  // The size that the backend gives a block.
  size_t (*rounded_size)(size_t size) = nullptr;
  // Appends the parts of one of the backend's mappings that a trim would give
  // back. Returns false if it cannot tell.
  bool (*list_trimmable)(AddressRange mapping,
                         StableVector<AddressRange>& stretches) = nullptr;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_BACKEND_STATISTICS_H_

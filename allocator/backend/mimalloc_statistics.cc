// mimalloc's release builds keep no count of live bytes, and their statistics
// change from version to version. Versions 3.2 to 3.4 can list the pages of all
// threads.

#include "allocator/backend/mimalloc_statistics.h"

#include <algorithm>
#include <array>

#include "allocator/backend/adapters.h"
#include "allocator/backend/mimalloc_arenas.h"
#include "allocator/profile/tracking.h"

namespace heldmem {
namespace {

void (*mi_collect)(bool force);
int64_t (*mi_option_get)(int option);
bool (*mi_is_in_heap_region)(uintptr_t address);
bool (*mi_heap_visit_blocks)(void* heap, bool each_block, PageVisitor* visitor,
                             void* argument);

struct PageTotals {
  std::span<LiveSample> samples;
  WorkBudget& budget;
  ArenaFigures arena;
};

bool CountPage(const void* /*heap*/, const PageArea* area, void* /*block*/,
               size_t /*size*/, void* argument) {
  auto& [samples, budget, arena] = *static_cast<PageTotals*>(argument);
  if (!budget.Allows()) return false;
  // Its thread may be giving the page up, and then these are garbage.
  if (area->block_size == 0 || area->committed > area->reserved ||
      area->used_blocks > area->committed / area->block_size) {
    return true;
  }
  const size_t used = area->used_blocks * area->block_size;
  arena.in_use += used;
  arena.AddFree(area->block_size, area->committed - used);
  const bool is_slab = area->reserved > area->block_size && used > 0;
  for (auto sample = std::ranges::lower_bound(samples, area->blocks, {},
                                              &LiveSample::address);
       is_slab && sample != samples.end() &&
       sample->address < area->blocks + area->committed;
       ++sample) {
    sample->slab_waste =
        static_cast<float>(area->committed - used) / static_cast<float>(used);
  }
  return true;
}

bool ListsPages() {
  return std::ranges::any_of(
      std::array{"3.2.", "3.3.", "3.4."}, [](const char* release) {
        return ThisBackend().version.view().starts_with(release);
      });
}

bool ListMimallocBlocks(BlockSink& sink) {
  static constexpr uintptr_t kSlice = 64 << 10;
  if (!ListsPages() || mi_is_in_heap_region == nullptr) return false;
  // A slice of some page is the heap's only if that page is listed. Those of
  // the program's own heaps are not.
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    for (uintptr_t at = mapping.range.start / kSlice * kSlice;
         mapping.stack == kNoRecord && at < mapping.range.end; at += kSlice) {
      if (!mi_is_in_heap_region(at)) {
        sink.AddHeap(mapping.range.Within({at, at + kSlice}));
      }
    }
    return true;
  });
  const auto visit = [](const void* /*heap*/, const PageArea* area, void* block,
                        size_t size, void* argument) {
    auto& to = *static_cast<BlockSink*>(argument);
    const auto start = reinterpret_cast<uintptr_t>(block);
    if (block != nullptr) {
      to.AddBlock({start, start + size});
    } else {
      to.AddHeap(
          {area->blocks / kSlice * kSlice, area->blocks + area->reserved});
    }
    return true;
  };
  return mi_heap_visit_blocks(nullptr, /*each_block=*/true, visit, &sink);
}

void ReadMimalloc(std::span<LiveSample> samples, WorkBudget& budget,
                  AllocatorStatistics& statistics) {
  constexpr int kPurgeDelay = 15;
  statistics.AddSetting("purge_delay_ms", mi_option_get(kPurgeDelay));
  PageTotals totals = {samples, budget, {}};
  statistics.has_arenas =
      ListsPages() &&
      mi_heap_visit_blocks(nullptr, false, CountPage, &totals) &&
      statistics.arenas.Append(totals.arena);
}

bool ListTrimmable(AddressRange mapping,
                   StableVector<AddressRange>& stretches) {
  // Otherwise a purge only tells the kernel that it may take the pages.
  constexpr int kPurgeDecommits = 5;
  return mi_option_get(kPurgeDecommits) != 0 &&
         ListAwaitingPurge(mapping, stretches);
}

}  // namespace

BackendControls MimallocControls(const LoadedObject& library) {
  BackendControls controls = {.statistics_need_libc_thread = true,
                              .read_statistics = ReadMimalloc,
                              .trim = [] { mi_collect(/*force=*/true); },
                              .list_trimmable = ListTrimmable,
                              .list_blocks = ListMimallocBlocks};
  Bind(library, "mi_is_in_heap_region", mi_is_in_heap_region);
  Bind(library, "mi_good_size", controls.rounded_size);
  Bind(library, "mi_collect", mi_collect);
  Bind(library, "mi_option_get", mi_option_get);
  Bind(library, "mi_heap_visit_blocks", mi_heap_visit_blocks);
  return controls;
}

}  // namespace heldmem

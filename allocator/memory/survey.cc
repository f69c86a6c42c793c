#include "allocator/memory/survey.h"

#include <algorithm>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/memory/ledger.h"
#include "allocator/memory/pinning.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/sample_list.h"
#include "allocator/profile/tracking.h"
#include "base/clock.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

std::string_view HugePageMode() {
  char buffer[64];
  std::string_view modes =
      File::Open("/sys/kernel/mm/transparent_hugepage/enabled")
          .ReadAt(0, buffer);
  TakeField(modes, "[");
  for (const std::string_view mode : {"always", "madvise", "never"}) {
    if (modes.starts_with(mode)) return mode;
  }
  return {};
}

// glibc's free chunks are known page by page.
void SplitByPages(AllocatorStatistics& statistics, Residency& residency,
                  Ledger& ledger) {
  uint64_t free_resident = 0, reclaimable = 0;
  for (uint32_t i = 0; i < statistics.heaps.size(); ++i) {
    const Heap& heap = statistics.heaps[i];
    uint64_t resident = 0, free = 0, free_at_end = 0;
    for (uintptr_t page = heap.range.start; page < heap.range.end;
         page += PageSize()) {
      const uint64_t free_in_page = statistics.FreeInPage(page);
      // A trim merges neighbours, and keeps the page that has the header.
      const bool droppable = free_in_page == PageSize() &&
                             statistics.FreeInPage(page - PageSize()) != 0;
      if (free_in_page != PageSize()) {
        reclaimable += std::exchange(free_at_end, 0);
      }
      if (!residency.IsResident(page)) continue;
      resident += PageSize();
      free += free_in_page;
      if (droppable) free_at_end += PageSize();
    }
    if (!heap.keeps_its_top) reclaimable += free_at_end;
    ArenaFigures& arena = statistics.arenas[heap.arena];
    arena.resident = arena.resident.value_or(0) + resident;
    arena.free_resident = arena.free_resident.value_or(0) + free;
    free_resident += free;
  }
  ledger.malloc_free = std::min(free_resident, ledger.malloc_in_use);
  ledger.malloc_in_use -= ledger.malloc_free;
  ledger.reclaimable = std::min(reclaimable, ledger.malloc_free);
}

// Otherwise the samples say how much of what is in use is resident.
void SplitBySamples(const AllocatorStatistics& statistics,
                    const SampleList& samples, Residency& residency,
                    Ledger& ledger) {
  const auto rounded_size = ThisBackend().controls.rounded_size;
  Estimate touched, untouched;
  for (const LiveSample& sample : samples.items()) {
    if (sample.size == 0) continue;
    const uint64_t size =
        rounded_size == nullptr ? sample.size : rounded_size(sample.size);
    const uint64_t resident =
        residency.ResidentBytes({sample.address, sample.address + size});
    const double scale = sample.weight / static_cast<double>(sample.size);
    touched += Estimate::OfSample(resident, scale);
    untouched += Estimate::OfSample(size - resident, scale);
  }
  double in_use = touched.bytes;
  // The allocator's own count is exact, so only the surer of its two parts need
  // be estimated.
  if (statistics.has_arenas && statistics.heaps.size() == 0 &&
      untouched.variance <= touched.variance) {
    in_use = -untouched.bytes;
    for (uint32_t i = 0; i < statistics.arenas.size(); ++i) {
      in_use += static_cast<double>(statistics.arenas[i].in_use);
    }
    in_use = std::max(in_use, static_cast<double>(touched.observed));
  }
  const uint64_t total = ledger.malloc_in_use;
  ledger.malloc_in_use = std::min(total, static_cast<uint64_t>(in_use));
  ledger.malloc_free = total - ledger.malloc_in_use;
  ledger.malloc_split_is_estimate = true;
  if (statistics.purgeable) {
    ledger.reclaimable = std::min(*statistics.purgeable, ledger.malloc_free);
  }
}

// For an allocator that says where its idle memory is, but not what of it is
// resident. If it has arena figures, they are all in one.
void MeasureTrimmable(AllocatorStatistics& statistics, Residency& residency,
                      Ledger& ledger) {
  const auto list_trimmable = ThisBackend().controls.list_trimmable;
  if (list_trimmable == nullptr || !residency.available()) return;
  StableVector<AddressRange> stretches;
  bool known = false;
  heap_profile.ForEachMapping([&](const DirectMapping& mapping) {
    if (mapping.stack == kNoRecord) {
      known |= list_trimmable(mapping.range, stretches);
    }
    return true;
  });
  const uint64_t total = ledger.malloc_in_use + ledger.malloc_free;
  uint64_t trimmable = 0;
  for (uint32_t i = 0; i < stretches.size(); ++i) {
    const uint64_t resident = residency.ResidentBytes(stretches[i]);
    trimmable = std::min(trimmable + resident, total);
    if (statistics.has_arenas) {
      statistics.arenas[0].AddFree(stretches[i].size(), resident);
    }
  }
  stretches.Clear();
  if (statistics.has_arenas) statistics.arenas[0].resident = total;
  if (!known) return;
  ledger.reclaimable = trimmable;
  // What was measured bounds what was estimated.
  ledger.malloc_free = std::max(ledger.malloc_free, trimmable);
  ledger.malloc_in_use = total - ledger.malloc_free;
}

}  // namespace

void Survey::Take(const HeapProfile::Extent& extent,
                  AllocatorCaller call_allocator) {
  SampleList samples;
  if (!samples.Collect(heap_profile, extent,
                       ThisHost().settings.sample_interval)) {
    return;
  }

  struct Arguments {
    Survey& survey;
    SampleList& samples;
  } arguments = {*this, samples};
  if (call_allocator != nullptr &&
      ThisBackend().controls.read_statistics != nullptr) {
    call_allocator(
        [](void* argument) {
          auto& [survey, list] = *static_cast<Arguments*>(argument);
          const uint64_t start = MonotonicNanos();
          ThisBackend().controls.read_statistics(list.items(),
                                                 survey.statistics);
          survey.stall_nanos = MonotonicNanos() - start;
        },
        &arguments);
  }

  Residency residency;
  ledger = BuildLedger(extent, residency, shares);
  if (!ledger) return;
  ledger->huge_page_mode = HugePageMode();
  const bool by_pages = statistics.has_arenas && statistics.heaps.size() > 0 &&
                        residency.available();
  if (by_pages) {
    SplitByPages(statistics, residency, *ledger);
  } else {
    SplitBySamples(statistics, samples, residency, *ledger);
    MeasureTrimmable(statistics, residency, *ledger);
  }
  SharePinnedMemory(samples, by_pages ? &statistics : nullptr,
                    ledger->malloc_free, residency, shares);
}

}  // namespace heldmem

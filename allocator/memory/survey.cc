#include "allocator/memory/survey.h"

#include <algorithm>

#include "allocator/backend/backend.h"
#include "allocator/host/host.h"
#include "allocator/memory/arena_estimates.h"
#include "allocator/memory/ledger.h"
#include "allocator/memory/older_memory.h"
#include "allocator/memory/pinning.h"
#include "allocator/memory/python_arenas.h"
#include "allocator/memory/residency.h"
#include "allocator/memory/sample_list.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "platform/cpu.h"
#include "platform/loader/launch.h"

namespace heldmem {
namespace {

struct Allowance {
  uint64_t list_millis;
  uint64_t sweep_millis;
};
constexpr Allowance kFullAllowance = {500, 3000};
constexpr Allowance kHurriedAllowance = {15, 30};
// For a thread of the program's, which must never wait for 50.
constexpr uint64_t kBorrowedMillis = 15;

// Until then, a rationed survey is hurried. It belongs to the writer.
uint64_t hurried_until_nanos = 0;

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

// Where a trim stops giving back the free pages of `heap`.
uintptr_t EndOfTrim(const Heap& heap, const FreeMap& free_map) {
  uintptr_t end = heap.range.end;
  while (heap.keeps_its_top && end > heap.range.start &&
         free_map.InPage(end - PageSize()) == PageSize()) {
    end -= PageSize();
  }
  return end;
}

// glibc's free chunks are known page by page.
void SplitByPages(AllocatorStatistics& statistics, Residency& residency,
                  Ledger& ledger) {
  const FreeMap& free_map = statistics.free_map;
  uint64_t free_resident = 0, reclaimable = 0;
  for (uint32_t id = 0; id < statistics.arenas.size(); ++id) {
    ArenaFigures& arena = statistics.arenas[id];
    uint64_t resident = 0, free = 0;
    for (uint32_t i = arena.first_heap; i < arena.heaps_end && !MustStop();
         ++i) {
      const auto [start, end] = statistics.heaps[i].range;
      const uintptr_t end_of_trim = EndOfTrim(statistics.heaps[i], free_map);
      for (uintptr_t page = start;
           (page = residency.NextResident({page, end})) < end;
           page += PageSize()) {
        const uint64_t free_in_page = free_map.InPage(page);
        resident += PageSize();
        free += free_in_page;
        // A trim merges neighbours, and keeps the page that has the header.
        if (free_in_page == PageSize() && page < end_of_trim &&
            free_map.InPage(page - PageSize()) != 0) {
          reclaimable += PageSize();
        }
      }
    }
    arena.resident = resident;
    arena.free_resident = free;
    free_resident += free;
    ledger.malloc_split_is_estimate |= arena.is_estimate;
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
    if (sample.size == 0 || MustStop()) continue;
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
  if (ThisLaunch().is_attached) {
    in_use = InUseWithOlder(statistics, ledger, touched.bytes, untouched.bytes);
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
    return !MustStop();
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

void CountCopiedBlocks(const SampleList& samples, Residency& residency,
                       ShareTable& shares) {
  for (const LiveSample& sample : samples.items()) {
    if (!sample.is_inherited || sample.size == 0 || MustStop()) continue;
    if (StackShares* share = shares.Make(sample.stack)) {
      share->copied += sample.weight / static_cast<double>(sample.size) *
                       static_cast<double>(residency.UnsharedBytes(
                           {sample.address, sample.address + sample.size}));
    }
  }
}

// Returns for how long a thread of the program's was held up, if the backend
// was asked at all.
std::optional<uint64_t> ReadStatistics(AllocatorCaller call_allocator,
                                       uint64_t own_millis,
                                       std::span<LiveSample> samples,
                                       AllocatorStatistics& statistics) {
  const BackendControls& controls = ThisBackend().controls;
  if (controls.read_statistics == nullptr) return std::nullopt;
  if (!controls.statistics_need_libc_thread) {
    auto budget = WorkBudget::ForWalk(own_millis);
    controls.read_statistics(samples, budget, statistics);
    return 0;
  }
  if (controls.reading_is_slow != nullptr && controls.reading_is_slow()) {
    return std::nullopt;
  }
  std::optional<uint64_t> stall_nanos;
  auto read = [&] {
    const uint64_t start = MonotonicNanos();
    WorkBudget budget(kBorrowedMillis);
    controls.read_statistics(samples, budget, statistics);
    stall_nanos = MonotonicNanos() - start;
  };
  call_allocator(
      [](void* function) { (*static_cast<decltype(read)*>(function))(); },
      &read);
  return stall_nanos;
}

}  // namespace

void Survey::TakeHoldings(const HeapProfile::Extent& extent) {
  WorkBudget budget(kHurriedAllowance.list_millis / 3);
  if (holdings.Begin(extent)) holdings.Finish(budget);
}

void Survey::Take(const HeapProfile::Extent& extent,
                  AllocatorCaller call_allocator, Effort effort) {
  SampleList samples;
  if (!samples.Collect(heap_profile, extent,
                       ThisHost().settings.sample_interval)) {
    return;
  }

  const uint64_t start = MonotonicNanos();
  const bool hurried =
      effort == Effort::kHurried ||
      (effort == Effort::kRationed && start < hurried_until_nanos);
  const Allowance allowance = hurried ? kHurriedAllowance : kFullAllowance;
  stall_nanos = ReadStatistics(call_allocator, allowance.list_millis,
                               samples.items(), statistics);
  Residency residency;
  const bool by_pages =
      statistics.has_arenas && statistics.heaps.size() > 0 &&
      CompleteArenas(statistics, samples, residency, allowance.sweep_millis) &&
      residency.available();
  if (!hurried && !MustStop()) {
    hurried_until_nanos = start + 20 * (MonotonicNanos() - start);
  }

  if (!holdings.Begin(extent)) return;
  ledger = BuildLedger(extent, statistics, residency, shares, holdings);
  WorkBudget for_holdings(allowance.list_millis);
  holdings.Finish(for_holdings);
  FindReusedObjects(extent, shares);
  if (!ledger) return;
  if (ThisLaunch().is_attached) ClaimOlderMappings(statistics, *ledger);
  auto for_python = WorkBudget::ForWalk(allowance.list_millis);
  SplitPythonArenas(residency, for_python, *ledger);
  ledger->huge_page_mode = HugePageMode();
  if (ledger->huge_page_mode == "never") ledger->huge_pages_unknown = false;
  if (by_pages) {
    const uint64_t searches_cut = residency.searches_cut();
    SplitByPages(statistics, residency, *ledger);
    ledger->residency_is_estimate |= residency.searches_cut() != searches_cut;
  } else {
    SplitBySamples(statistics, samples, residency, *ledger);
    MeasureTrimmable(statistics, residency, *ledger);
  }
  ledger->knows_copies = residency.has_page_map();
  CountCopiedBlocks(samples, residency, shares);
  SharePinnedMemory(samples, statistics, by_pages, ledger->malloc_free,
                    residency, shares);
}

}  // namespace heldmem

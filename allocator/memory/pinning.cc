#include "allocator/memory/pinning.h"

#include <algorithm>
#include <bit>

#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "platform/cpu.h"

namespace heldmem {
namespace {

// A full window has this many samples, so that chance does not make it look
// sparse.
constexpr uint64_t kSamplesPerWindow = 16;
constexpr uint64_t kSmallestWindow = uint64_t{256} << 10;
constexpr uint64_t kLargestWindow = uint64_t{64} << 20;

// Free bytes for each live one, among the resident.
double WasteIn(AddressRange window, const FreeMap& free_map,
               Residency& residency) {
  uint64_t free = 0, live = 0;
  for (uintptr_t page = window.start;
       (page = residency.NextResident({page, window.end})) < window.end;
       page += PageSize()) {
    const uint64_t free_in_page = free_map.InPage(page);
    free += free_in_page;
    live += PageSize() - free_in_page;
  }
  return static_cast<double>(free) /
         static_cast<double>(std::max<uint64_t>(live, 1));
}

// Of the backend's own heaps and mappings only.
uint64_t BackendResidentBytes(AddressRange window,
                              const StableVector<Heap>& heaps,
                              Residency& residency) {
  uint64_t bytes = 0;
  for (uint32_t i = 0; i < heaps.size(); ++i) {
    bytes += residency.ResidentBytes(heaps[i].range.Within(window));
  }
  DirectMapping buffer[64];
  for (const DirectMapping& mapping :
       heap_profile.CopyMappings(window.start, buffer)) {
    if (mapping.stack == kNoRecord) {
      bytes += residency.ResidentBytes(mapping.range.Within(window));
    }
  }
  return bytes;
}

// Calls `blame(sample, bytes)` for the samples that start in `window`. `before`
// is the previous sample, which may reach into it.
template <typename Blame>
void ShareWindow(AddressRange window, std::span<const LiveSample> inside,
                 const LiveSample* before,
                 const AllocatorStatistics& statistics, bool by_pages,
                 Residency& residency, Blame blame) {
  const auto live_bytes = [&](const LiveSample& sample) {
    const AddressRange part =
        AddressRange{sample.address, sample.address + sample.size}.Within(
            window);
    return part.empty()
               ? 0
               : sample.weight *
                     static_cast<double>(residency.ResidentBytes(part)) /
                     static_cast<double>(sample.size);
  };
  if (by_pages) {
    const double waste = WasteIn(window, statistics.free_map, residency);
    for (const LiveSample& sample : inside) {
      blame(sample, live_bytes(sample) * waste);
    }
    return;
  }

  const auto claim = [&](const LiveSample& sample) {
    return sample.slab_waste >= 0
               ? 0
               : std::min(sample.weight, static_cast<double>(window.size()));
  };
  double claims = 0;
  // By chance this can end up negative. It is left so, to cancel the opposite
  // chance.
  auto free = static_cast<double>(
      BackendResidentBytes(window, statistics.heaps, residency));
  if (before != nullptr) free -= live_bytes(*before);
  for (const LiveSample& sample : inside) {
    free -= live_bytes(sample) * (1 + std::max(sample.slab_waste, 0.0F));
    claims += claim(sample);
  }
  for (const LiveSample& sample : inside) {
    blame(sample, sample.slab_waste >= 0
                      ? live_bytes(sample) * sample.slab_waste
                      : free * claim(sample) / std::max(claims, 1.0));
  }
}

}  // namespace

void SharePinnedMemory(const SampleList& samples,
                       const AllocatorStatistics& statistics, bool by_pages,
                       uint64_t free_resident, Residency& residency,
                       ShareTable& shares) {
  const uint64_t width =
      std::clamp(std::bit_ceil(kSamplesPerWindow * samples.interval()),
                 kSmallestWindow, kLargestWindow);
  const std::span<const LiveSample> all = samples.items();
  for (size_t first = 0, last = 0; first < all.size() && !MustStop();
       first = last) {
    const uintptr_t start = all[first].address / width * width;
    while (last < all.size() && all[last].address < start + width) ++last;
    ShareWindow({start, start + width}, all.subspan(first, last - first),
                first == 0 ? nullptr : &all[first - 1], statistics, by_pages,
                residency, [&](const LiveSample& sample, double bytes) {
                  StackShares* share = shares.Make(sample.stack);
                  if (share == nullptr) return;
                  share->pinned += bytes;
                  share->pinned_variance += bytes * bytes;
                });
  }

  double total = 0;
  shares.ForEach([&](StackShares& share) {
    total += share.pinned = std::max(share.pinned, 0.0);
  });
  if (total <= static_cast<double>(free_resident)) return;
  const double scale = static_cast<double>(free_resident) / total;
  shares.ForEach([&](StackShares& share) {
    share.pinned *= scale;
    share.pinned_variance *= scale * scale;
  });
}

}  // namespace heldmem

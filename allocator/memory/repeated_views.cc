#include "allocator/memory/repeated_views.h"

#include <algorithm>
#include <span>
#include <tuple>

#include "allocator/threads/own_threads.h"
#include "platform/page.h"

namespace heldmem {
namespace {

// `views` are of one object, and each overlaps an earlier one, up to `end`.
uint64_t LeaveOutRepeatedPages(std::span<Region*> views, uint64_t end,
                               Residency& residency) {
  const uint64_t start = views.front()->offset;
  MappedArray<uint64_t> seen;  // A bit for each page.
  if (!seen.Reset((end - start) / PageSize() / 64 + 1)) return 0;
  uint64_t total = 0;
  for (Region* view : views) {
    const auto [first, last] = view->range;
    uint64_t repeated = 0;
    for (uintptr_t at = first; (at = residency.NextResident({at, last})) < last;
         at += PageSize()) {
      const uint64_t page = (view->offset - start + at - first) / PageSize();
      const uint64_t bit = uint64_t{1} << page % 64;
      if ((seen[page / 64] & bit) != 0) repeated += PageSize();
      seen[page / 64] |= bit;
    }
    repeated = std::min(repeated, view->resident);
    view->resident -= repeated;
    total += repeated;
  }
  return total;
}

}  // namespace

uint64_t LeaveOutRepeatedViews(StableVector<Region>& regions,
                               Residency& residency) {
  MappedArray<Region*> storage;
  size_t count = 0;
  for (uint32_t i = 0; i < regions.size(); ++i) {
    Region& region = regions[i];
    if (region.kind != Region::Kind::kShared || region.resident == 0) continue;
    if (count == 0 && !storage.Reset(regions.size())) return 0;
    storage[count++] = &region;
  }
  std::span<Region*> rest = storage.span().first(count);
  std::ranges::sort(rest, {}, [](const Region* region) {
    return std::tuple(region->object, region->offset, region->range.start);
  });
  uint64_t total = 0;
  while (!rest.empty() && residency.available() && !MustStop()) {
    size_t views = 0;
    uint64_t end = rest.front()->offset + 1;
    for (; views < rest.size() && rest[views]->object == rest.front()->object &&
           rest[views]->offset < end;
         ++views) {
      end = std::max(end, rest[views]->offset + rest[views]->range.size());
    }
    if (views > 1) {
      total += LeaveOutRepeatedPages(rest.first(views), end, residency);
    }
    rest = rest.subspan(views);
  }
  return total;
}

}  // namespace heldmem

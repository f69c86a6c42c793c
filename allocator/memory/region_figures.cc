#include "allocator/memory/region_figures.h"

#include <algorithm>

#include "allocator/memory/cgroup.h"
#include "allocator/memory/huge_page_waste.h"
#include "allocator/memory/lazy_free.h"
#include "allocator/memory/repeated_views.h"
#include "allocator/memory/status.h"
#include "base/file.h"

namespace heldmem {
namespace {

bool IsPrivate(const Region& region) {
  return region.kind == Region::Kind::kAnonymous ||
         region.kind == Region::Kind::kMainStack;
}

// The page map shows the page of zeros as one that is shared with a forked
// relative. Only the kernel's total tells how many there are of each.
void LeaveOutZeros(uint64_t zeros, uint64_t shared, Residency& residency,
                   StableVector<Region>& regions) {
  const double part =
      std::min(static_cast<double>(zeros) / static_cast<double>(shared), 1.0);
  for (uint32_t i = 0; i < regions.size(); ++i) {
    Region& region = regions[i];
    if (!IsPrivate(region) || region.resident == 0) continue;
    const auto bytes = static_cast<uint64_t>(
        part *
        static_cast<double>(residency.CountResident(region.range).shared));
    region.resident -= std::min(bytes, region.resident);
  }
}

// The page map does not show them. The kernel is asked only if the cgroup has
// many, and failing that, those count that no other process could account for.
uint64_t LazilyFreed(uint64_t resident, uint64_t largest_region) {
  const Text<64> proc = ProcPath("");
  const std::optional<CgroupFigures> cgroup = CgroupReader().Read(proc.view());
  if (!cgroup || cgroup->lazy_free < resident / 64) return 0;
  if (const auto own = CountOwnPages(proc.view(), largest_region)) {
    return own->lazy_free;
  }
  const uint64_t others =
      cgroup->anonymous -
      std::min(cgroup->anonymous, ReadOwnStatus().anonymous);
  return cgroup->lazy_free - std::min(cgroup->lazy_free, others);
}

void CountPages(Residency& residency, StableVector<Region>& regions,
                Ledger& ledger) {
  const uint64_t before = ResidentBytesNow();
  const uint64_t searches_cut = residency.searches_cut();
  uint64_t total = 0, shared = 0, largest = 0;
  for (uint32_t i = 0; i < regions.size(); ++i) {
    Region& region = regions[i];
    if (!region.accessible && !residency.SkipsVoids()) continue;
    const Residency::Count count = residency.CountResident(region.range);
    total += region.resident = count.bytes;
    region.unshared = count.bytes - count.shared;
    largest = std::max(largest, count.bytes);
    if (!IsPrivate(region) || count.bytes == 0) continue;
    shared += count.shared;
    const std::optional<uint64_t> huge = residency.HugeBytes(region.range);
    region.huge = huge.value_or(0);
    ledger.huge_pages_unknown |= !huge;
  }
  ledger.swapped = ReadOwnStatus().swapped;
  ledger.lazy_free = LazilyFreed(before, largest);

  // The kernel's running count lags a little.
  const uint64_t after = ResidentBytesNow(), slack = before / 256;
  const auto [least, most] = std::minmax(before, after);
  if (total > most + slack && shared > 0) {
    LeaveOutZeros(total - most, shared, residency, regions);
    ledger.residency_is_estimate = shared > total - most + slack;
  } else if (total + slack < least) {
    ledger.total = ledger.unexplained = least - total;
    ledger.residency_is_estimate = residency.searches_cut() != searches_cut;
  }
}

}  // namespace

bool MeasureRegions(Residency& residency, StableVector<Region>& regions,
                    Ledger& ledger) {
  // The page map does not tell hugetlb pages, which are no part of the total.
  const bool is_large = ResidentBytesNow() > MostBytesToWalk() &&
                        residency.has_page_map() &&
                        ReadOwnStatus().hugetlb == 0;
  if (!ReadRegions(File::Open(ProcPath(is_large ? "maps" : "smaps").c_str()),
                   regions)) {
    return false;
  }
  if (is_large) CountPages(residency, regions, ledger);
  ledger.mapped_again = LeaveOutRepeatedViews(regions, residency);
  uint64_t unshared = 0;
  for (uint32_t i = 0; i < regions.size(); ++i) {
    // A page that has several views here reads as shared.
    unshared += regions[i].is_java_heap_file ? regions[i].resident
                                             : regions[i].unshared;
    ledger.huge_pages += regions[i].huge;
    ledger.swapped += regions[i].swapped;
    ledger.lazy_free += regions[i].lazy_free;
  }
  ledger.unshared = unshared;
  ledger.huge_page_waste = EstimateHugePageWaste(regions, residency);
  return true;
}

}  // namespace heldmem

#include "allocator/memory/region_figures.h"

#include <algorithm>

#include "base/lines.h"

namespace heldmem {
namespace {

constexpr uint64_t kMostBytesForSmaps = uint64_t{1} << 30;

uint64_t StatusBytes(std::string_view key) {
  uint64_t bytes = 0;
  ForEachLine(File::Open(ProcPath("status").c_str()),
              [&](std::string_view line) {
                if (TakeField(line, "\t") != key) return;
                bytes = LeadingNumber(SkipSpaces(line)) * 1024;
              });
  return bytes;
}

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

void CountPages(Residency& residency, StableVector<Region>& regions,
                Ledger& ledger) {
  const uint64_t before = ResidentBytesNow();
  const uint64_t searches_cut = residency.searches_cut();
  uint64_t total = 0, shared = 0;
  for (uint32_t i = 0; i < regions.size(); ++i) {
    Region& region = regions[i];
    if (!region.accessible && !residency.SkipsVoids()) continue;
    const Residency::Count count = residency.CountResident(region.range);
    total += region.resident = count.bytes;
    if (!IsPrivate(region) || count.bytes == 0) continue;
    shared += count.shared;
    const std::optional<uint64_t> huge = residency.HugeBytes(region.range);
    ledger.huge_pages += huge.value_or(0);
    ledger.huge_pages_unknown |= !huge;
  }
  ledger.swapped = StatusBytes("VmSwap:");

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
  const bool is_large = ResidentBytesNow() > kMostBytesForSmaps &&
                        residency.has_page_map() &&
                        StatusBytes("HugetlbPages:") == 0;
  if (!ReadRegions(File::Open(ProcPath(is_large ? "maps" : "smaps").c_str()),
                   regions)) {
    return false;
  }
  if (is_large) CountPages(residency, regions, ledger);
  for (uint32_t i = 0; i < regions.size(); ++i) {
    ledger.huge_pages += regions[i].huge;
    ledger.swapped += regions[i].swapped;
  }
  return true;
}

}  // namespace heldmem

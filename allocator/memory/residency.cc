#include "allocator/memory/residency.h"

#include <linux/ioctl.h>

#include <algorithm>

#include "allocator/memory/status.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {
namespace {

// PAGEMAP_SCAN, from Linux 6.7, which skips the page tables that do not exist.
struct Scan {
  static constexpr uint64_t kFile = 1 << 2, kPresent = 1 << 3, kZeros = 1 << 5,
                            kHuge = 1 << 6;
  // One call holds the kernel's lock, and walks no more than this.
  static constexpr uint64_t kMostBytes = uint64_t{2} << 30;

  struct Found {
    AddressRange range;
    uint64_t categories;
  };

  // The first page of `range` that is all of `wanted` and none of `unwanted`,
  // or an empty range where it stopped looking. Nothing on failure.
  static std::optional<AddressRange> First(const File& pagemap,
                                           AddressRange range, uint64_t wanted,
                                           uint64_t unwanted = 0) {
    Found found = {};
    Scan scan = {.start = range.start,
                 .end = std::min(range.end, range.start + kMostBytes),
                 .found = &found,
                 .inverted = unwanted,
                 .all_of = wanted | unwanted};
    const int64_t count =
        Syscall(SYS_ioctl, pagemap.fd(), _IOWR('f', 16, Scan), &scan);
    if (count < 0) return std::nullopt;
    return count > 0 ? found.range : AddressRange{scan.end, scan.end};
  }

  uint64_t size = sizeof(Scan);
  uint64_t flags = 0;
  uint64_t start;
  uint64_t end;
  uint64_t walk_end = 0;
  Found* found;
  uint64_t most_found = 1;
  uint64_t most_pages = 1;
  uint64_t inverted;
  uint64_t all_of;
  uint64_t any_of = 0;
  uint64_t returned = kPresent;
};

}  // namespace

// A process that has changed its user may not read its own page map.
Residency::Residency() : pagemap_(File::Open(ProcPath("pagemap").c_str())) {}

bool Residency::IsUnfiltered() const {
  if (!unfiltered_) unfiltered_ = ReadOwnStatus().is_unfiltered;
  return *unfiltered_;
}

bool Residency::SkipsVoids() {
  if (!can_scan_) {
    can_scan_ = pagemap_ && IsUnfiltered() &&
                Scan::First(pagemap_, {0, PageSize()}, Scan::kPresent);
  }
  return *can_scan_;
}

Residency::Recent* Residency::PlaceOf(uint64_t batch) {
  if (recent_.size() == 0) {
    const uint64_t batches = ResidentBytesNow() / (kBatchPages * PageSize());
    recent_millis_ = 30 + std::min<uint64_t>(batches / 24, 500);
    if (!recent_.Reset(std::clamp<uint64_t>(2 * batches, 128, 1 << 14))) {
      return nullptr;
    }
  }
  // With one place each, two long regions could push each other out.
  Recent& first = recent_[batch % recent_.size()];
  Recent& second = recent_[(batch + recent_.size() / 2) % recent_.size()];
  if (first.batch == batch) return &first;
  return second.batch == batch || second.until_millis < first.until_millis
             ? &second
             : &first;
}

void Residency::ReadPageMap(uint64_t batch) {
  Recent* recent = PlaceOf(batch);
  const uint64_t now = CoarseMillis();
  if (recent != nullptr && recent->batch == batch &&
      now < recent->until_millis) {
    for (size_t i = 0; i < kBatchPages; ++i) {
      flags_[i] = recent->flags[i / kFlagsPerByte] >> i % kFlagsPerByte * 2 & 3;
    }
    return;
  }
  constexpr int kPresentBit = 63, kExclusiveBit = 56;
  uint64_t entries[kBatchPages] = {};
  pagemap_.ReadAt(batch * sizeof entries,
                  {reinterpret_cast<char*>(entries), sizeof entries});
  std::ranges::transform(entries, flags_, [](uint64_t entry) {
    const uint8_t shared = (~entry >> kExclusiveBit & 1) * kShared;
    return (entry >> kPresentBit) * (kResident | shared);
  });
  if (recent == nullptr) return;
  *recent = {batch, now + recent_millis_, {}};
  for (size_t i = 0; i < kBatchPages; ++i) {
    recent->flags[i / kFlagsPerByte] |= flags_[i] << i % kFlagsPerByte * 2;
  }
}

void Residency::Load(uint64_t batch) {
  if (std::exchange(batch_, batch) == batch) return;
  if (pagemap_) {
    ReadPageMap(batch);
  } else {
    std::ranges::fill(flags_, IsUnfiltered() ? 0 : kResident);
    const uintptr_t start = batch * kBatchPages * PageSize();
    // It refuses a range with a hole in it.
    if (IsUnfiltered() &&
        Syscall(SYS_mincore, start, kBatchPages * PageSize(), flags_) != 0) {
      for (size_t i = 0; i < kBatchPages; ++i) {
        Syscall(SYS_mincore, start + i * PageSize(), PageSize(), &flags_[i]);
      }
    }
    for (uint8_t& flags : flags_) flags &= kResident;
  }
  resident_in_batch_ = kBatchPages - std::ranges::count(flags_, 0);
  shared_in_batch_ = std::ranges::count(flags_, kResident | kShared);
  if (resident_in_batch_ > 0) patience_ += 4;
}

bool Residency::IsResident(uintptr_t address) {
  const uint64_t page = address / PageSize();
  Load(page / kBatchPages);
  return flags_[page % kBatchPages] != 0;
}

// Returns how far `range` is known to be empty.
uintptr_t Residency::SkipVoid(AddressRange range) {
  while (!range.empty() && SkipsVoids() && !MustStop()) {
    const std::optional<AddressRange> found =
        Scan::First(pagemap_, range, Scan::kPresent);
    if (found) range.start = found->start;
    if (!found || !found->empty()) break;
  }
  return range.start;
}

uintptr_t Residency::NextResident(AddressRange range) {
  constexpr uint64_t kShortVoid = 4;  // In batches.
  const uint64_t batch_bytes = kBatchPages * PageSize();
  // A search that could not be finished anyway leaves patience for the others.
  const uint64_t most_empty =
      2 * kShortVoid + (range.size() / batch_bytes <= patience_ / 2
                            ? patience_
                            : patience_ / 64);
  uint64_t empty = 0;
  for (uintptr_t page = range.empty() ? range.end : PageStart(range.start);
       page < range.end && !MustStop();) {
    if (IsResident(page)) return page;
    if (resident_in_batch_ > 0) {
      page += PageSize();
      continue;
    }
    page = (batch_ + 1) * batch_bytes;
    patience_ -= patience_ > 0;
    if (++empty >= kShortVoid) {
      page = SkipVoid({page, RoundUpToPage(range.end)});
    }
    if (empty > most_empty && page < range.end) {
      ++searches_cut_;
      break;
    }
  }
  return range.end;
}

uintptr_t Residency::NextStretch(AddressRange range) {
  const uint64_t size = HugePageSize();
  const uintptr_t start = (NextResident(range) + size - 1) / size * size;
  return start + size > range.end ? range.end : start;
}

Residency::Count Residency::CountResident(AddressRange range, uint64_t enough) {
  if (!available()) return {.bytes = range.size()};
  const uint64_t batch_bytes = kBatchPages * PageSize();
  Count count;
  for (uintptr_t page = NextResident(range);
       page < range.end && count.bytes < enough;) {
    const AddressRange batch = {batch_ * batch_bytes,
                                (batch_ + 1) * batch_bytes};
    if (range.Within(batch) == batch) {
      count.bytes += resident_in_batch_ * PageSize();
      count.shared += shared_in_batch_ * PageSize();
    } else {
      for (; page < std::min(range.end, batch.end); page += PageSize()) {
        const uint8_t flags = flags_[(page - batch.start) / PageSize()];
        if (flags == 0) continue;
        const uint64_t bytes = range.Within({page, page + PageSize()}).size();
        count.bytes += bytes;
        if ((flags & kShared) != 0) count.shared += bytes;
      }
    }
    page = NextResident(range.Within({batch.end, range.end}));
  }
  return count;
}

// One page answers for a whole huge page, and spares a walk over the small
// ones.
std::optional<uint64_t> Residency::HugeBytes(AddressRange range) {
  if (!SkipsVoids()) return std::nullopt;
  const uint64_t size = HugePageSize();
  uint64_t bytes = 0;
  for (uintptr_t at = range.start;
       (at = NextStretch({at, range.end})) < range.end; at += size) {
    const std::optional<AddressRange> found =
        Scan::First(pagemap_, {at, at + PageSize()},
                    Scan::kPresent | Scan::kHuge, Scan::kFile | Scan::kZeros);
    if (!found) return std::nullopt;
    if (!found->empty()) bytes += size;
  }
  return bytes;
}

uint64_t ResidentBytesNow() {
  char buffer[128];
  std::string_view pages =
      File::Open(ProcPath("statm").c_str()).ReadAt(0, buffer);
  TakeField(pages, " ");
  return LeadingNumber(pages) * PageSize();
}

}  // namespace heldmem

#include "allocator/memory/residency.h"

#include <algorithm>

#include "base/lines.h"
#include "platform/cpu.h"
#include "platform/page.h"
#include "platform/syscall.h"

namespace heldmem {

Residency::Residency() : pagemap_(File::Open(ProcPath("pagemap").c_str())) {
  // A process that has changed its user may not read its own page map. mincore
  // would do, but common seccomp filters kill for it.
  if (pagemap_) return;
  ForEachLine(File::Open(ProcPath("status").c_str()),
              [&](std::string_view line) {
                may_call_mincore_ |= line == "Seccomp:\t0";
              });
}

void Residency::Load(uint64_t batch) {
  batch_ = batch;
  if (pagemap_) {
    uint64_t entries[kBatchPages] = {};
    pagemap_.ReadAt(batch * sizeof entries,
                    {reinterpret_cast<char*>(entries), sizeof entries});
    std::ranges::transform(entries, resident_,
                           [](uint64_t entry) { return entry >> 63 != 0; });
  } else {
    uint8_t flags[kBatchPages];
    std::ranges::fill(flags, !may_call_mincore_);
    const uintptr_t start = batch * kBatchPages * PageSize();
    // It refuses a range with a hole in it.
    if (may_call_mincore_ &&
        Syscall(SYS_mincore, start, kBatchPages * PageSize(), flags) != 0) {
      for (size_t i = 0; i < kBatchPages; ++i) {
        Syscall(SYS_mincore, start + i * PageSize(), PageSize(), &flags[i]);
      }
    }
    std::ranges::transform(flags, resident_,
                           [](uint8_t flag) { return (flag & 1) != 0; });
  }
  resident_in_batch_ = std::ranges::count(resident_, true);
}

bool Residency::IsResident(uintptr_t address) {
  const uint64_t page = address / PageSize();
  if (page / kBatchPages != batch_) Load(page / kBatchPages);
  return resident_[page % kBatchPages];
}

uint64_t Residency::ResidentBytes(AddressRange range) {
  const uint64_t batch_bytes = kBatchPages * PageSize();
  uint64_t bytes = 0;
  for (uintptr_t page = PageStart(range.start); page < range.end;) {
    const bool resident = IsResident(page);
    if (page % batch_bytes == 0 && page >= range.start &&
        range.end - page >= batch_bytes) {
      bytes += resident_in_batch_ * PageSize();
      page += batch_bytes;
    } else {
      if (resident) bytes += range.Within({page, page + PageSize()}).size();
      page += PageSize();
    }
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

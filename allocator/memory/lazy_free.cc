#include "allocator/memory/lazy_free.h"

#include "allocator/memory/residency.h"
#include "allocator/memory/status.h"
#include "allocator/threads/own_threads.h"
#include "allocator/threads/wait_limit.h"
#include "base/clock.h"
#include "base/lines.h"

namespace heldmem {

uint64_t MostBytesToWalk() {
  constexpr uint64_t kMost = uint64_t{1} << 30, kMillisForMost = 30;
  const uint64_t millis =
      NanosLeftToWait().value_or(UINT64_MAX) / kNanosPerMilli;
  return kMost / kMillisForMost * std::min(millis, kMillisForMost);
}

std::optional<OwnPages> CountOwnPages(std::string_view proc,
                                      uint64_t largest_region) {
  const uint64_t most = MostBytesToWalk();
  if (largest_region > most) return std::nullopt;
  OwnPages pages;
  bool stopped = false;
  // The sum comes in one call, which nothing can cut short.
  const File file =
      OpenIn(proc, ResidentBytesNow() > most ? "smaps" : "smaps_rollup");
  ForEachLine(file, [&](std::string_view line) {
    const std::string_view key = TakeField(line, ":");
    const uint64_t bytes = LeadingNumber(SkipSpaces(line)) << 10;
    if (key == "Anonymous") pages.anonymous += bytes;
    if (key == "LazyFree") pages.lazy_free += bytes;
    stopped = MustStop();
    return !stopped;
  });
  return pages.anonymous > 0 && !stopped ? std::optional(pages) : std::nullopt;
}

void ConfirmLazyFree(CgroupFigures& cgroup) {
  if (cgroup.lazy_free <= cgroup.usage / 256) return;
  const std::optional<OwnPages> own =
      CountOwnPages(ProcPath("").view(), ReadOwnStatus().resident);
  if (own) own->Correct(cgroup);
}

}  // namespace heldmem

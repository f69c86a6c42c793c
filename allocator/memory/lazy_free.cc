#include "allocator/memory/lazy_free.h"

#include "allocator/memory/status.h"
#include "base/lines.h"

namespace heldmem {

std::optional<OwnPages> CountOwnPages(std::string_view proc,
                                      uint64_t largest_region) {
  if (largest_region > kMostBytesToWalk) return std::nullopt;
  OwnPages pages;
  ForEachLine(OpenIn(proc, "smaps_rollup"), [&](std::string_view line) {
    const std::string_view key = TakeField(line, ":");
    const uint64_t bytes = LeadingNumber(SkipSpaces(line)) << 10;
    if (key == "Anonymous") pages.anonymous = bytes;
    if (key == "LazyFree") pages.lazy_free = bytes;
  });
  return pages.anonymous > 0 ? std::optional(pages) : std::nullopt;
}

void ConfirmLazyFree(CgroupFigures& cgroup) {
  if (cgroup.lazy_free <= cgroup.usage / 256) return;
  const std::optional<OwnPages> own =
      CountOwnPages(ProcPath("").view(), ReadOwnStatus().resident);
  if (own) own->Correct(cgroup);
}

}  // namespace heldmem

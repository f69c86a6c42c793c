#include "allocator/memory/totals.h"

#include <algorithm>

#include "allocator/host/sandbox.h"
#include "allocator/memory/shared_files.h"
#include "allocator/memory/status.h"
#include "allocator/profile/tracking.h"
#include "allocator/threads/own_threads.h"
#include "base/clock.h"
#include "base/entries.h"
#include "base/fork.h"
#include "base/lines.h"

namespace heldmem {
namespace {

// What `add(budget, total)` comes to, unless it runs out of time.
template <typename Total, typename Add>
[[gnu::noinline]] std::optional<Total> Within(WorkBudget& budget, Add add) {
  if (budget.spent()) return std::nullopt;
  Total total = 0;
  add(budget, total);
  return budget.spent() ? std::nullopt : std::optional(total);
}

void CountMappings(WorkBudget& budget, uint32_t& count) {
  ForEachLine(File::Open(ProcPath("maps").c_str()), [&](std::string_view) {
    ++count;
    return budget.Allows();
  });
}

void CountDescriptors(WorkBudget& budget, uint32_t& count) {
  // From Linux 6.2 the folder's size is the count.
  if (struct stat info; StatPath("/proc/self/fd", &info) && info.st_size > 0) {
    count = info.st_size;
    return;
  }
  ForEachEntry(File::Open("/proc/self/fd"), [&](const dirent64& entry) {
    const std::string_view name = entry.d_name;
    count += !name.starts_with('.');
    return budget.Allows();
  });
}

void AddSharedFiles(WorkBudget& budget, uint64_t& total) {
  ForEachSharedFile(
      [&] { return budget.Allows(); },
      [&](const Resource&, auto measure) { total += measure().value_or(0); });
}

}  // namespace

std::optional<TimelinePoint> ReadTotals(CgroupReader* cgroup,
                                        WorkBudget& budget) {
  const Text<64> proc = ProcPath("");
  const ProcessStatus status = ReadStatus(proc.view());
  if (status.anonymous == 0 || !KernelTellsResidency()) return std::nullopt;
  TimelinePoint point = {
      .uptime_millis = (MonotonicNanos() - ThisProcessStart().monotonic_nanos) /
                       kNanosPerMilli,
      .anonymous = status.anonymous + status.hugetlb,
      .shared = status.shared,
      .files = status.files,
      .swapped = status.swapped,
      .page_tables = status.page_tables,
      .held = heap_profile.footprint(),
      .threads = status.threads - std::min(status.threads, OwnThreadCount())};
  if (cgroup != nullptr) {
    const std::optional<CgroupFigures> figures = cgroup->Read(proc.view());
    if (figures && figures->has_parts && (figures->limit || figures->high)) {
      point.cgroup = *figures;
    }
  }
  point.descriptors = Within<uint32_t>(budget, CountDescriptors);
  point.shared_files = Within<uint64_t>(budget, AddSharedFiles);
  point.mappings = Within<uint32_t>(budget, CountMappings);
  return point;
}

uint32_t MostMappings() {
  char buffer[16];
  return LeadingNumber(
      File::Open("/proc/sys/vm/max_map_count").ReadAt(0, buffer));
}

}  // namespace heldmem

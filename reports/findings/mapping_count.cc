// Finds that the number of mappings nears vm.max_map_count, past which mmap,
// malloc and pthread_create fail however much memory is free.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Less the stack and the guard of each thread, which are another finding.
std::optional<uint64_t> MappingsButStacks(const TimelinePoint& point) {
  if (!point.mappings) return std::nullopt;
  return *point.mappings -
         std::min<uint64_t>(*point.mappings, 2 * uint64_t{point.threads});
}

}  // namespace

std::optional<Finding> FindMappingCount(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  const uint64_t most = snapshot.process.most_mappings;
  if (most == 0 || snapshot.timeline.empty()) return std::nullopt;
  const uint64_t count = snapshot.timeline.back().mappings.value_or(0);
  // A JVM makes hundreds as it warms up.
  const double least = snapshot.process.jvm == Jvm::kNoJvm ? 256 : 1024;
  const std::optional<Pile> pile =
      FindPile(facts, {.selection = {.kinds = {ResourceKind::kAnonymousMapping,
                                               ResourceKind::kFileMapping,
                                               ResourceKind::kSharedMapping},
                                     .by_count = true},
                       .least_gain = least,
                       .total = SeriesOf(snapshot, MappingsButStacks),
                       .total_is_enough = true});
  const Makers unjoined(snapshot, facts.holders,
                        {{ResourceKind::kUnjoinedThread}});
  // Neighbours that are alike merge, and count as one.
  const bool grows =
      pile &&
      Real(count) - 2 * Real(unjoined.holders().profile.total.objects) >=
          pile->growth.gained() / 2;
  if (!grows && count < most / 5 * 4) return std::nullopt;

  const std::string state =
      fmt::format("the process has {}, where vm.max_map_count is {}",
                  FormatCount(count, "mapping"), most);
  Finding finding = {VerdictKind::kOutsideMalloc, Cause::kMappingCount,
                     "Outside malloc: " + state + "."};
  if (grows) {
    finding = Leak(facts, Cause::kMappingCount, *pile, /*by_count=*/true,
                   state + ",");
    finding.millis_to_limit = static_cast<uint64_t>(std::min(
        Real(most - std::min(most, count)) / pile->growth.bytes_per_milli,
        0x1p50));
    finding.evidence =
        pile->name.empty()
            ? "No call of mmap made them: mprotect and madvise can split one."
            : fmt::format("{} made {}.", pile->name,
                          FormatCount(pile->count, "mapping"));
  }
  finding.next_step =
      "At that number mmap, malloc and pthread_create fail. Unmap or reuse "
      "them; a higher vm.max_map_count only buys time.";
  return finding;
}

}  // namespace heldmem::reports

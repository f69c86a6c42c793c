// Finds that direct mappings keep piling up, or that one keeps being grown.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/hints.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindMappingLeak(const Facts& facts) {
  // A second allocator's mappings hold blocks that are suspects already.
  if (facts.snapshot.allocator.has_guest && !facts.suspects.empty()) {
    return std::nullopt;
  }
  const std::optional<Pile> pile = FindPile(
      facts, {.selection = {{ResourceKind::kAnonymousMapping,
                             ResourceKind::kFileMapping}},
              .least_gain = facts.least_leak(),
              .total = SeriesOf(facts.snapshot, [](const TimelinePoint& point) {
                return OwnMemory(point) + point.files;
              })});
  if (!pile) return std::nullopt;
  Finding finding = Leak(
      facts, Cause::kMappings, *pile, /*by_count=*/false,
      fmt::format("{} holds {} in {}", MakerOf(*pile), FormatSize(pile->bytes),
                  FormatCount(pile->count, "mapping")));
  if (!pile->example.empty()) {
    finding.evidence = fmt::format("One is of {}.", pile->example);
  }
  finding.next_step = HintForMappings(pile->frames);
  if (finding.next_step.empty()) {
    finding.next_step =
        pile->count == 1
            ? "Bound whatever keeps growing it."
            : "Find what should unmap them, and see that munmap is given their "
              "whole length. `--view mapped` shows the stacks.";
  }
  return finding;
}

}  // namespace heldmem::reports

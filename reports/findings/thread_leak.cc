// Finds that threads keep piling up, alive or ended and never joined.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindThreadLeak(const Facts& facts) {
  constexpr double kLeastThreads = 20;
  const Series alive = SeriesOf(facts.snapshot, &TimelinePoint::threads);
  const PileSearch searches[] = {
      {.selection = {.kinds = {ResourceKind::kLiveThread}, .by_count = true},
       .least_gain = kLeastThreads,
       .total = alive,
       .total_is_enough = true},
      {.selection = {.kinds = {ResourceKind::kUnjoinedThread},
                     .by_count = true},
       .least_gain = kLeastThreads},
      // A few, with deep stacks.
      {.selection = {{ResourceKind::kLiveThread,
                      ResourceKind::kUnjoinedThread}},
       .least_gain = Real(facts.least_bytes()),
       .total = facts.memory}};
  for (const PileSearch& search : searches) {
    const std::optional<Pile> pile = FindPile(facts, search);
    if (!pile) continue;
    const bool ended = pile->kind == ResourceKind::kUnjoinedThread;
    Finding finding = Leak(
        facts, Cause::kThreads, *pile, search.selection.by_count,
        fmt::format("{} has started {} that {},", MakerOf(*pile),
                    FormatCount(pile->count, "thread"),
                    ended ? "ended and were never joined" : "are still alive"));
    if (pile->bytes > 0) {
      finding.evidence =
          fmt::format("Their stacks take {}.", FormatSize(pile->bytes));
    }
    finding.next_step =
        ended ? "Join or detach each thread: until then it keeps its stack."
              : "Find what they are waiting for, or give the work to a pool "
                "of a fixed size.";
    return finding;
  }
  return std::nullopt;
}

}  // namespace heldmem::reports

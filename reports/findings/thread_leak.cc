// Finds that threads keep piling up, alive or ended and never joined.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// "pool-N-thread-N" for "pool-7-thread-1". The kernel cuts names short, so it
// is the longest. Empty if they have no pattern, or only the program's own
// name.
std::string PatternOf(const std::vector<std::string>& names,
                      std::string_view program) {
  constexpr size_t kLongestName = 15;
  std::string longest;
  bool is_cut = false;
  for (const std::string& name : names) {
    if (program.substr(0, kLongestName) == name) return "";
    std::string pattern;
    bool in_number = false;
    for (const char c : name) {
      const bool is_digit = c >= '0' && c <= '9';
      if (!std::exchange(in_number, is_digit) || !is_digit) {
        pattern += is_digit ? 'N' : c;
      }
    }
    if (!pattern.starts_with(longest) && !longest.starts_with(pattern)) {
      return "";
    }
    if (pattern.size() <= longest.size()) continue;
    longest = pattern;
    is_cut = name.size() == kLongestName && !in_number;
  }
  return is_cut ? longest + "…" : longest;
}

}  // namespace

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
    const std::string pattern =
        PatternOf(pile->thread_names, facts.snapshot.process.program);
    if (!pattern.empty()) {
      finding.evidence = Sentences(
          {fmt::format("They are named {}.", pattern), finding.evidence});
    }
    const bool in_executor =
        std::ranges::count(
            pile->frames, "java.util.concurrent.ThreadPoolExecutor.addWorker") >
        0;
    finding.next_step =
        ended ? "Join or detach each thread: until then it keeps its stack."
        : in_executor
            ? "An executor's threads live until its shutdown(). Share one "
              "executor, of a fixed size."
            : "Find what they are waiting for, or give the work to a pool "
              "of a fixed size.";
    return finding;
  }
  return std::nullopt;
}

}  // namespace heldmem::reports

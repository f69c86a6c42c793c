// Finds children that have ended and that nobody waits for. Each keeps a
// process id and some of the kernel's memory.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindZombies(const Facts& facts) {
  constexpr uint64_t kLeastGained = 20, kLeastAtAll = 100;
  const PileSearch search = {{{ResourceKind::kZombie}, /*by_count=*/true},
                             kLeastGained};
  const auto state = [](std::string_view parent, uint64_t count) {
    return fmt::format("{} has left {}", parent, FormatCount(count, "zombie"));
  };
  Finding finding;
  if (const std::optional<Pile> pile = FindPile(facts, search)) {
    finding = Leak(facts, Cause::kZombies, *pile, /*by_count=*/true,
                   state(MakerOf(*pile), pile->count));
  } else {
    const Makers all(facts.snapshot, facts.holders, search.selection);
    const uint64_t count = all.holders().profile.total.objects;
    if (count < kLeastAtAll) return std::nullopt;
    finding = {VerdictKind::kOutsideMalloc, Cause::kZombies,
               "Outside malloc: " + state("the process", count) + "."};
  }
  finding.evidence =
      "They are children that have ended, and each keeps a process id and some "
      "of the kernel's memory.";
  finding.next_step =
      facts.snapshot.process.pid == 1
          ? "Process 1 inherits every orphan: start the container with an "
            "init, as `docker run --init` does."
          : "Wait for each child, or ignore SIGCHLD.";
  return finding;
}

}  // namespace heldmem::reports

// Finds that the limit is near, so that no verdict there is ever "steady".

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindAtLimit(const Facts& facts) {
  if (!facts.limit || !facts.IsNearLimit()) return std::nullopt;
  const Limit& limit = *facts.limit;
  Finding finding = {VerdictKind::kUnknown, Cause::kAtLimit,
                     "Near the limit, with no leak in sight.", "",
                     "Raise the limit, or make the largest part smaller."};
  Ledger guess;
  guess.total = UndroppableBytes(facts.snapshot);
  guess.malloc_in_use =
      std::min(guess.total, facts.holders.profile.total.bytes);
  const Ledger ledger = facts.snapshot.ledger.value_or(guess);
  const uint64_t own = ledger.total - ledger.files;
  // It ranks by what no other finding speaks for.
  const uint64_t in_blocks = ledger.malloc_in_use + ledger.python_in_use;
  finding.bytes = in_blocks;
  if (const uint64_t latest = own + GainDuringSnapshot(facts.snapshot);
      latest < limit.used / 2) {
    const uint64_t all = facts.snapshot.cgroup.value_or(Cgroup()).anonymous;
    finding.bytes = all - std::min(all, latest);
    finding.evidence = "Most of it is not this process's.";
    finding.next_step =
        "Report on the container's other processes, or raise the limit.";
    return finding;
  }
  const std::vector<Holder>& holders = facts.holders.all;
  if (holders.empty() ||
      std::max(ledger.malloc_in_use, facts.snapshot.sampling.goes_beyond_malloc
                                         ? facts.holders.profile.total.bytes
                                         : 0) < own / 4) {
    return finding;
  }
  const uint64_t recent = UptimeMillis(facts.snapshot) / 4 + 1;
  const uint64_t gained = NetGainWithin(facts.holders, recent);
  std::optional<Suspect> culprit;
  if (gained >= own / 10) {
    culprit = Blame(facts.holders, {Ratio(gained, recent), recent});
  }
  if (culprit) {
    finding.text = "Near the limit, after a rise too brief to judge.";
    finding.evidence = fmt::format(
        "{} is new in the last {}, above all from {}.", FormatSize(gained),
        FormatDuration(recent), SubjectOf(*culprit));
  } else {
    culprit = Describe(facts.holders, holders.front());
  }
  NameAfter(*culprit, finding);
  finding.next_step = fmt::format("Raise the limit, or have {} hold less.",
                                  SubjectOf(*culprit));
  return finding;
}

}  // namespace heldmem::reports

// Finds that Python's small objects keep piling up.

#include <algorithm>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/leakers.h"
#include "reports/findings/piles.h"

namespace heldmem::reports {
namespace {

// The arenas are exact, where the samples are too few or there are none.
std::optional<Finding> FindByArenas(const Facts& facts) {
  const std::optional<Pile> pile =
      FindPile(facts, {.selection = {{ResourceKind::kPythonArena}},
                       .least_gain = facts.least_leak(),
                       .total = facts.memory});
  const uint64_t in_use =
      facts.snapshot.ledger.value_or(Ledger()).python_in_use;
  if (!pile || Real(in_use) < pile->growth.gained() / 2) return std::nullopt;
  Finding finding =
      Leak(facts, Cause::kPythonObjects, *pile, /*by_count=*/false,
           "Python holds " + FormatSize(in_use) + " of small objects");
  finding.bytes = in_use;
  finding.name.clear();
  finding.frames.clear();
  const Python python = facts.snapshot.process.python;
  if (python == Python::kPythonWhole) {
    finding.evidence = "Too few were sampled to say who makes them.";
  }
  finding.next_step = HowToSeeObjects(python);
  return finding;
}

// Whoever keeps reused objects makes others along with them, if less evenly.
Suspect KeeperOr(const Facts& facts, const Suspect& maker) {
  const double least = maker.growth.gained() / 3;
  for (const Holder& holder : facts.holders.all) {
    if (Real(holder.held.bytes) < least) break;
    Suspect keeper = Describe(facts.holders, holder);
    const double gained =
        keeper.survivors.NetGainWithin(maker.growth.observed_millis);
    if (keeper.block_kind == BlockKind::kPythonObject &&
        !keeper.GainsOnlyReusedObjects() && gained >= least) {
      keeper.growth = maker.growth;
      keeper.growth.bytes_per_milli *= gained / maker.growth.gained();
      return keeper;
    }
  }
  return maker;
}

}  // namespace

std::optional<Finding> FindPythonLeak(const Facts& facts) {
  std::optional<Suspect> leaker = FindLeaker(facts, Cause::kPythonObjects);
  if (!leaker) return FindByArenas(facts);
  if (leaker->GainsOnlyReusedObjects()) leaker = KeeperOr(facts, *leaker);
  Finding finding = Leak(facts, Cause::kPythonObjects, *leaker);
  std::string_view reuse;
  if (leaker->GainsOnlyReusedObjects()) {
    reuse =
        "Python reuses dead dicts, lists, tuples and floats, so another "
        "function may have "
        "taken these over.";
  } else if (std::ranges::any_of(facts.suspects,
                                 &Suspect::GainsOnlyReusedObjects)) {
    reuse =
        "Dicts, lists, tuples and floats that it reuses show under their first "
        "maker.";
  }
  finding.evidence = Sentences(
      {leaker->stack == nullptr ? "That is spread over many Python functions."
                                : finding.evidence,
       std::string(reuse)});
  finding.next_step =
      "Find the list, dict or cache that keeps these objects, and bound it.";
  return finding;
}

}  // namespace heldmem::reports

// Finds that Python's arenas are mostly empty, or hold much that is not
// sampled.

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/hints.h"
#include "reports/findings/finders.h"

namespace heldmem::reports {

std::optional<Finding> FindPythonArenas(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  if (ledger.python_free >= std::max(facts.least_bytes(), ledger.total / 4)) {
    return Finding{VerdictKind::kRetention,
                   Cause::kFragmentation,
                   fmt::format("Retention, not a leak: Python's arenas keep {} "
                               "that the program has freed, "
                               "{} of resident memory.",
                               FormatSize(ledger.python_free),
                               Percent(ledger.python_free, ledger.total)),
                   "An arena goes back only when its last object does.",
                   "Python will use it again. To need less, handle the objects "
                   "of `--view peak` in batches, "
                   "or in a child process.",
                   ledger.python_free};
  }
  if (facts.snapshot.process.python == Python::kPythonWhole ||
      ledger.python_in_use < std::max(facts.least_bytes(), ledger.total / 3)) {
    return std::nullopt;
  }
  return Finding{VerdictKind::kOutsideMalloc,
                 Cause::kPythonObjects,
                 fmt::format("Outside malloc: Python's small objects take {}, "
                             "{} of resident memory.",
                             FormatSize(ledger.python_in_use),
                             Percent(ledger.python_in_use, ledger.total)),
                 "",
                 std::string(HowToSeeObjects(facts.snapshot.process.python)),
                 ledger.python_in_use};
}

}  // namespace heldmem::reports

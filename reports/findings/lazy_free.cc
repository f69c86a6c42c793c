// Finds that pages which were given up with MADV_FREE are still resident.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindLazyFree(const Facts& facts) {
  const Ledger* ledger = facts.ledger();
  if (ledger == nullptr ||
      ledger->lazy_free < std::max(facts.least_bytes(), ledger->total / 4)) {
    return std::nullopt;
  }
  Finding finding = {
      VerdictKind::kRetention,
      Cause::kLazyFree,
      fmt::format("Retention, not a leak: {} was given up with MADV_FREE and "
                  "is still resident, {} of resident memory.",
                  FormatSize(ledger->lazy_free),
                  Percent(ledger->lazy_free, ledger->total)),
      "The kernel takes it back when it is short, so it cannot bring a kill.",
      "Nothing need be done. With MADV_DONTNEED the figures would fall at "
      "once.",
      ledger->lazy_free};
  const Holders& mappers = facts.mappings_and_stacks.holders();
  if (LazyFreeOutsideMalloc(*ledger) == 0) {
    if (InForce(facts.snapshot.allocator, "muzzy_decay_ms").value_or(0) != 0) {
      finding.next_step =
          "For the figures to fall at once, try MALLOC_CONF=muzzy_decay_ms:0.";
    }
  } else if (!mappers.all.empty() &&
             mappers.all.front().held.bytes >= ledger->lazy_free / 2) {
    NameAfter(Describe(mappers, mappers.all.front()), finding);
    finding.evidence +=
        fmt::format(" The largest mappings are from {}.", finding.name);
  }
  return finding;
}

}  // namespace heldmem::reports

// Finds that Go's heap keeps growing, or is large. Only Go can say what is in
// it.

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "schema/format.h"

namespace heldmem::reports {

std::optional<Finding> FindGoHeap(const Facts& facts) {
  if (facts.ledger() == nullptr) return std::nullopt;
  const Ledger& ledger = *facts.ledger();
  if (ledger.go_heap == 0) return std::nullopt;
  const std::optional<Pile> pile =
      FindPile(facts, {.selection = {{ResourceKind::kGoMapping}},
                       .least_gain = Real(facts.least_bytes()),
                       .total = facts.memory});
  // It also grows back into what it has mapped before.
  const std::optional<Growth> growth =
      pile ? pile->growth : facts.UnexplainedRise();
  Finding finding;
  if (growth && Real(ledger.go_heap) >= 0.75 * growth->gained() &&
      (pile || OtherMappings(ledger, facts.jvm) < ledger.go_heap / 2)) {
    finding = Leak(facts, Cause::kGoHeap, *growth,
                   fmt::format("Go's heap takes {} and has gained {}",
                               FormatSize(ledger.go_heap),
                               FormatRate(growth->bytes_per_milli)));
  } else if (ledger.go_heap >=
             std::max(2 * facts.least_bytes(), ledger.total / 3)) {
    finding = {
        VerdictKind::kOutsideMalloc, Cause::kGoHeap,
        fmt::format(
            "Outside malloc: Go's heap takes {}, {} of resident memory.",
            FormatSize(ledger.go_heap), Percent(ledger.go_heap, ledger.total))};
  } else {
    return std::nullopt;
  }
  finding.bytes = ledger.go_heap;
  finding.name = kGoHeapName;
  finding.next_step =
      "Go's own heap profile shows what is in it: import net/http/pprof, and "
      "run "
      "`go tool pprof http://HOST/debug/pprof/heap`. GOMEMLIMIT makes it "
      "collect sooner.";
  return finding;
}

}  // namespace heldmem::reports

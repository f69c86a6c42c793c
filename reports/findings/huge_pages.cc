// Finds that much is resident only because it shares a huge page with something
// that was touched.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

std::string HugePageStep(const AllocatorInfo& allocator, const Ledger& ledger,
                         bool in_malloc) {
  if (in_malloc && allocator.name == "jemalloc" &&
      !HasSetting(allocator, "thp:never")) {
    return "Try MALLOC_CONF=thp:never.";
  }
  if (in_malloc && HasSetting(allocator, "glibc.malloc.hugetlb=1")) {
    return "Remove glibc.malloc.hugetlb from GLIBC_TUNABLES.";
  }
  return ledger.huge_page_mode == "always"
             ? "Turn them off for this process, with "
               "prctl(PR_SET_THP_DISABLE) in it or its launcher, or set the "
               "host's transparent_hugepage to madvise."
             : "Ask for them with MADV_HUGEPAGE only where memory is used "
               "densely.";
}

}  // namespace

std::optional<Finding> FindHugePages(const Facts& facts) {
  const Ledger* ledger = facts.ledger();
  if (ledger == nullptr ||
      ledger->huge_page_waste <
          std::max(facts.least_bytes(), ledger->total / 4)) {
    return std::nullopt;
  }
  const uint64_t waste = ledger->huge_page_waste;
  const bool in_malloc = ledger->mappings + ledger->stacks < waste / 2;
  Finding finding = {
      VerdictKind::kRetention,
      Cause::kHugePages,
      fmt::format("Retention, not a leak: about {} is resident only because it "
                  "is in transparent huge pages, {} of resident memory.",
                  FormatSize(waste), Percent(waste, ledger->total)),
      "One touched byte makes a whole huge page resident.",
      HugePageStep(facts.snapshot.allocator, *ledger, in_malloc),
      waste};
  finding.confidence = Confidence::kMedium;
  const Holders& holders =
      in_malloc ? facts.holders : facts.mappings_and_stacks.holders();
  if (!holders.all.empty() && holders.all.front().held.bytes >= waste / 2) {
    NameAfter(Describe(holders, holders.all.front()), finding);
    finding.evidence += fmt::format(" The largest holder is {}.", finding.name);
  }
  return finding;
}

}  // namespace heldmem::reports

// Finds that most of resident memory is mapped files.

#include <algorithm>
#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindMappedFiles(const Facts& facts) {
  const Ledger* ledger = facts.ledger();
  if (ledger == nullptr ||
      ledger->files < std::max(8 * facts.least_bytes(), ledger->total / 2)) {
    return std::nullopt;
  }
  return Finding{
      VerdictKind::kPageCache,
      Cause::kPageCache,
      fmt::format("Page cache: {} of the {} resident is mapped files.",
                  FormatSize(ledger->files), FormatSize(ledger->total)),
      "The kernel can drop the pages that the program has not changed.",
      "`--view mapped` shows who mapped them.",
      ledger->files};
}

}  // namespace heldmem::reports

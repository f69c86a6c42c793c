// Joins the sites that a reader would call one holder of memory.

#ifndef HELDMEM_REPORTS_ANALYSIS_MAIN_HOLDERS_H_
#define HELDMEM_REPORTS_ANALYSIS_MAIN_HOLDERS_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "reports/analysis/hints.h"
#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/sites.h"

namespace heldmem::reports {

// All the sites of one method, or one native site, or one purpose of the JVM.
struct MainHolder {
  std::string name;
  std::optional<JvmPurpose> jvm_purpose;
  Tally tally;
  Hint hint;  // Of the largest site.
};

// They are found among so many sites, however few a report shows.
inline constexpr size_t kSitesForMainHolders = 200;

// The holders worth a sentence, largest first: the largest of all, the largest
// outside the JVM itself unless it is trivial, and any other with a tenth of
// `total`.
std::vector<MainHolder> FindMainHolders(const Sites& sites, const Tally& total);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_MAIN_HOLDERS_H_

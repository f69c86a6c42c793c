// What a scan says of each holder: how much is lost, and what holds the rest.

#ifndef HELDMEM_REPORTS_ANALYSIS_SCANNED_H_
#define HELDMEM_REPORTS_ANALYSIS_SCANNED_H_

#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// The texts are not yet printable.
struct ScannedHolder {
  std::string name;
  Tally lost, reachable;
  std::string class_name;  // Of most of its blocks, if they have a vtable.

  // The root that leads to most of what is reachable, and its share of that.
  RootKind root = RootKind::kNoRoot;
  std::string
      root_name;  // A variable, a thread or a mapping's maker; or empty.
  std::string root_words;  // "the global `replies`"
  double root_share = 0;
  // The sites and classes of the blocks between, from the root on.
  std::vector<std::string> chain;

  // "through the global `cache`, then Cache::Grow"
  std::string Through() const;
};

// Largest first. Empty without a proof.
std::vector<ScannedHolder> GroupScanned(const Snapshot& snapshot,
                                        const Holders& holders);

// The one that a finding or a suspect is named after; or null.
const ScannedHolder* FindScanned(const std::vector<ScannedHolder>& all,
                                 std::string_view name);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_SCANNED_H_

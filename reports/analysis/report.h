// What every format of report is rendered from.

#ifndef HELDMEM_REPORTS_ANALYSIS_REPORT_H_
#define HELDMEM_REPORTS_ANALYSIS_REPORT_H_

#include <string>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"
#include "reports/analysis/suspects.h"
#include "reports/analysis/unknown_callers.h"
#include "reports/analysis/verdict.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct Report {
  const Snapshot& snapshot;
  const History& history;
  View view;
  Profile profile;  // Of the view.
  JvmPurposes jvm_purposes;
  JvmMemory jvm_memory;
  UnknownCallers unknown_callers;
  std::vector<Suspect> suspects;
  std::vector<Outlier> outliers;  // Among the history's instances.
  Verdict verdict;
  std::vector<std::string> warnings;

  // For a tally of the view.
  Estimate EstimateOf(const Tally& tally) const {
    return EstimateIn(snapshot, view, tally);
  }

  // Whether the figures of the view are.
  bool IsExact() const;
};

// The reasons to distrust a snapshot's figures, a sentence each.
std::vector<std::string> WarningsOf(const Snapshot& snapshot);

const History& NoHistory();

// `snapshot` and `history` must outlive the report.
Report Analyze(const Snapshot& snapshot, View view,
               const History& history = NoHistory());

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_REPORT_H_

// What every format of report is rendered from. It depends on nothing but the
// snapshot and its history, so the same files always give the same report.

#ifndef HELDMEM_REPORTS_FINDINGS_REPORT_H_
#define HELDMEM_REPORTS_FINDINGS_REPORT_H_

#include <string>
#include <vector>

#include "reports/analysis/history.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/jvm_budget.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/jvm_purpose.h"
#include "reports/analysis/profile.h"
#include "reports/analysis/scanned.h"
#include "reports/analysis/suspects.h"
#include "reports/analysis/unknown_callers.h"
#include "reports/findings/finding.h"
#include "reports/findings/service.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// What holds for every view. It is the slow part, and is done once.
struct Analysis {
  const Snapshot& snapshot;
  const History& history;
  JvmMemory jvm_memory;
  std::optional<JvmBudget> budget;
  std::vector<Suspect> suspects;
  std::vector<ScannedHolder> scanned;
  std::vector<Outlier> outliers;  // Among the history's instances.
  std::vector<Finding> findings;  // As in Judgement.
  Finding verdict;
  std::vector<std::string> warnings;
  const Service* service = nullptr;  // If the snapshot is its sum.
};

// An analysis, and one view of its snapshot.
struct Report : Analysis {
  View view;
  Profile profile;
  JvmPurposes jvm_purposes;
  UnknownCallers unknown_callers;

  // For a tally of the view.
  Estimate EstimateOf(const Tally& tally) const {
    return EstimateIn(snapshot, view, tally);
  }

  // Whether the figures of the view are.
  bool IsExact() const;
};

// The reasons to distrust a snapshot's figures, a sentence each.
std::vector<std::string> WarningsOf(const Snapshot& snapshot);

inline const History kNoHistory;

// `snapshot` and `history` must outlive the result.
Analysis Analyze(const Snapshot& snapshot, const History& history = kNoHistory);

// For a `sum` that JudgeService made. All three must outlive the result.
Analysis Analyze(const Snapshot& sum, const History& history,
                 const Service& service);

Report ReportOn(Analysis analysis, View view);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_REPORT_H_

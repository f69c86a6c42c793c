#include "reports/findings/report.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/linked_allocator.h"
#include "reports/findings/finders.h"
#include "util/text.h"

namespace heldmem::reports {

std::vector<std::string> WarningsOf(const Snapshot& snapshot) {
  std::vector<std::string> warnings;
  if (!snapshot.allocator.shadowed_by.empty()) {
    warnings.push_back(snapshot.allocator.shadowed_by +
                       " defines malloc ahead of heldmem, which may have seen "
                       "little or nothing.");
  }
  const ProcessInfo& process = snapshot.process;
  if (process.is_attached && snapshot.allocator.name != "glibc" &&
      snapshot.allocator.arenas.empty() && !IsSum(process)) {
    warnings.push_back(
        fmt::format("{} gave no figures, so all that was mapped before heldmem "
                    "was attached may count as in use from malloc.",
                    snapshot.allocator.name));
  }
  if (process.python == Python::kOtherPython) {
    warnings.push_back(fmt::format(
        "heldmem cannot read this {}, so it has native frames only, and its "
        "small objects have no "
        "stacks. It reads 3.9 to 3.14, as released and with the GIL.",
        process.python_minor == 0
            ? "version of Python"
            : fmt::format("build of Python 3.{}", process.python_minor)));
  }
  if (process.python == Python::kPythonOtherAllocator) {
    warnings.emplace_back(
        "Python's allocator has been replaced or hooked, so its small objects "
        "may have no stacks.");
  }
  if (std::string linked = DescribeLinkedAllocator(snapshot); !linked.empty()) {
    warnings.push_back(std::move(linked));
  }
  if (snapshot.folded.stacks > 0) {
    warnings.push_back(fmt::format(
        "To save memory, {} with the least were cut to {}. Totals are not "
        "affected, and --format json has them whole.",
        FormatCount(snapshot.folded.stacks, "stack"),
        FormatCount(snapshot.folded.depth, "frame")));
  }
  const SamplingInfo& sampling = snapshot.sampling;
  if (sampling.was_cut_short) {
    warnings.push_back(fmt::format(
        "The snapshot was cut short, so as not to hold up the program.{}",
        ReasonOf(process) == Reason::kLimit
            ? ""
            : " HELDMEM_WAIT=off allows a whole one."));
  }
  if (sampling.lost_samples > 0) {
    warnings.push_back(FormatCount(sampling.lost_samples, "sample") +
                       " could not be recorded, so about " +
                       FormatSize(sampling.lost_bytes) +
                       " of allocations is missing.");
  }
  if (sampling.lost_frees > 0) {
    warnings.push_back(FormatCount(sampling.lost_frees, "free") +
                       " could not be looked up, so as many blocks at most are "
                       "wrongly shown as held.");
  }
  if (sampling.lost_mapping_calls > 0) {
    warnings.push_back(FormatCount(sampling.lost_mapping_calls, "call") +
                       " such as mmap could not be recorded, so some mappings "
                       "may lack a stack or have the wrong one.");
  }
  return warnings;
}

bool Report::IsExact() const {
  if (view == View::kMapped) {
    return snapshot.ledger && !snapshot.ledger->residency_is_estimate;
  }
  return TraitsOf(view).accuracy == Accuracy::kSampled &&
         snapshot.sampling.interval == 0 &&
         (view == View::kLost || !snapshot.process.is_attached);
}

Analysis Analyze(const Snapshot& snapshot, const History& history) {
  const Facts facts(snapshot, history);
  Judgement judgement = Judge(facts);
  std::vector<std::string> warnings = WarningsOf(snapshot);
  if (facts.budget) {
    std::ranges::move(BoundsBeyondLimit(*facts.budget),
                      std::back_inserter(warnings));
  }
  return {.snapshot = snapshot,
          .history = history,
          .jvm_memory = facts.jvm,
          .budget = facts.budget,
          .suspects = facts.suspects,
          .scanned = facts.scanned,
          .outliers = FindOutliers(history.instances),
          .findings = std::move(judgement.findings),
          .verdict = std::move(judgement.verdict),
          .warnings = std::move(warnings)};
}

Analysis Analyze(const Snapshot& sum, const History& history,
                 const Service& service) {
  return {.snapshot = sum,
          .history = history,
          .jvm_memory = {},
          .budget = {},
          .suspects = {},
          .scanned = HasProof(sum) ? GroupScanned(sum, GroupHolders(sum))
                                   : std::vector<ScannedHolder>(),
          .outliers = {},
          .findings = service.findings,
          .verdict = service.verdict,
          .warnings = WarningsOf(sum),
          .service = &service};
}

Report ReportOn(Analysis analysis, View view) {
  const Snapshot& snapshot = analysis.snapshot;
  Profile profile = BuildProfile(snapshot, view);
  JvmPurposes purposes = FindJvmPurposes(profile, snapshot.process.jvm);
  const UnknownCallers unknown =
      FindUnknownCallers(snapshot, profile, purposes);
  return {std::move(analysis), view, std::move(profile), std::move(purposes),
          unknown};
}

}  // namespace heldmem::reports

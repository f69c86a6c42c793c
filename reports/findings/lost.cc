// Finds that a scan has proved much to be lost, and adds its word to the other
// findings.

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"

namespace heldmem::reports {
namespace {

constexpr std::string_view kFreeThem =
    "Find the path on which these blocks are not freed. `--view lost --stacks` "
    "shows where they come from.";

std::string LostSize(const Facts& facts, const ScannedHolder& holder) {
  return SizeWithMargin(EstimateIn(facts.snapshot, View::kLost, holder.lost));
}

}  // namespace

std::optional<Finding> FindLost(const Facts& facts) {
  const auto most = std::ranges::max_element(
      facts.scanned, {},
      [](const ScannedHolder& each) { return each.lost.bytes; });
  const uint64_t total = TotalOf(facts.snapshot, View::kLost).bytes;
  if (most == facts.scanned.end() || Real(total) < facts.least_leak()) {
    return std::nullopt;
  }
  const Suspect suspect = Describe(
      facts.holders,
      *std::ranges::find(facts.holders.all, most->name, &Holder::name));
  Finding finding = {
      VerdictKind::kLeak,
      Cause::kMalloc,
      fmt::format("Proven leak: {} has lost at least {}.", most->name,
                  LostSize(facts, *most)),
      "A scan found nothing that points to these blocks.",
      suspect.hint.text.empty() ? std::string(kFreeThem) : suspect.hint.text,
      most->lost.bytes};
  NameAfter(suspect, finding);
  finding.proof = Finding::Proof::kLost;
  return finding;
}

void ApplyScan(const Facts& facts, Finding& finding) {
  const bool is_of_blocks = finding.cause == Cause::kMalloc ||
                            finding.cause == Cause::kPythonObjects ||
                            finding.cause == Cause::kTooEarly;
  const ScannedHolder* holder = FindScanned(facts.scanned, finding.name);
  if (!is_of_blocks || holder == nullptr ||
      finding.proof != Finding::Proof::kNone) {
    return;
  }
  if (holder->lost.bytes > finding.bytes / 2) {
    finding.proof = Finding::Proof::kLost;
    if (finding.kind != VerdictKind::kLeak) return;
    finding.text = "Proven" + finding.text.substr(finding.text.find(' '));
    finding.confidence = Confidence::kHigh;
    finding.evidence = Sentences(
        {finding.evidence,
         fmt::format("A scan has confirmed it: nothing points to at least {}.",
                     LostSize(facts, *holder))});
    if (finding.next_step.starts_with("Find ")) finding.next_step = kFreeThem;
  } else if (holder->lost.bytes < finding.bytes / 10 &&
             !holder->reachable.empty()) {
    finding.proof = Finding::Proof::kReachable;
    finding.evidence = Sentences(
        {finding.evidence, fmt::format("A scan found it still reachable, {}.",
                                       holder->Through())});
  }
}

}  // namespace heldmem::reports

#include "reports/render/scan_sentences.h"

#include <algorithm>
#include <functional>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

std::string WhatIsLost(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  const Estimate total =
      EstimateIn(snapshot, View::kLost, TotalOf(snapshot, View::kLost));
  const auto most = std::ranges::max_element(
      analysis.scanned, {},
      [](const ScannedHolder& each) { return each.lost.bytes; });
  if (total.bytes == 0 || most == analysis.scanned.end()) {
    return total.high == 0 ? "No block was found lost."
                           : fmt::format(
                                 "No sampled block was found lost. Up to {} "
                                 "could be, between the samples.",
                                 FormatSize(total.high));
  }
  return fmt::format(
      "Lost: at least {}{} from {}. Nothing points to these blocks.",
      SizeWithMargin(total),
      most->lost.bytes == total.bytes
          ? ""
          : fmt::format(", {} of it", Percent(most->lost.bytes, total.bytes)),
      NameWithClass(*most));
}

}  // namespace

std::string WhyNoProof(const Snapshot& snapshot) {
  if (!snapshot.scan) {
    return "This snapshot has no scan. `heldmem snapshot --scan PID` writes "
           "one that has.";
  }
  if (HasProof(snapshot)) return "";
  return fmt::format("No proof of what is lost{}: {}.",
                     snapshot.scan->outcome == ScanOutcome::kGivenUp
                         ? ", since the scan was given up"
                         : "",
                     Printable(snapshot.scan->problem));
}

std::string NameWithClass(const ScannedHolder& holder) {
  return Printable(
      holder.class_name.empty()
          ? holder.name
          : fmt::format("{} (class {})", holder.name, holder.class_name));
}

std::vector<const ScannedHolder*> MainReachable(const Analysis& analysis) {
  constexpr size_t kMost = 8;
  const uint64_t least = TotalOf(analysis.snapshot, View::kHeld).bytes / 50;
  std::vector<const ScannedHolder*> all;
  for (const ScannedHolder& holder : analysis.scanned) {
    if (holder.reachable.bytes > least) all.push_back(&holder);
  }
  const auto sort = [&] {
    std::ranges::stable_sort(
        all, std::greater<>(),
        [](const ScannedHolder* each) { return each->reachable.bytes; });
  };
  sort();
  all.resize(std::min(all.size(), kMost));
  for (const Suspect& suspect : analysis.suspects) {
    const ScannedHolder* holder = FindScanned(analysis.scanned, suspect.name);
    if (holder != nullptr &&
        holder->reachable.bytes > suspect.held.bytes / 10 &&
        std::ranges::count(all, holder) == 0) {
      all.push_back(holder);
    }
  }
  sort();
  return all;
}

std::vector<std::string> ScanSummary(const Analysis& analysis) {
  if (!analysis.snapshot.scan) return {};
  if (!HasProof(analysis.snapshot)) return {WhyNoProof(analysis.snapshot)};
  std::vector<std::string> lines = {WhatIsLost(analysis)};
  for (const ScannedHolder* holder : MainReachable(analysis)) {
    lines.push_back(
        fmt::format("Still reachable: {} from {}, {}.",
                    SizeWithMargin(EstimateIn(analysis.snapshot, View::kHeld,
                                              holder->reachable)),
                    NameWithClass(*holder), Printable(holder->Through())));
  }
  return lines;
}

std::string ScanFootnote(const ScanInfo& scan) {
  return fmt::format(
      "The scan read {} in {}, and paused the program for {}. {}",
      FormatSize(scan.scanned_bytes), FormatDuration(scan.millis),
      FormatDuration(scan.pause_nanos / 1'000'000 + 1),
      scan.lacks_bounds
          ? "This allocator's blocks could not all be told apart, so what only "
            "lost or free blocks point to may count as reachable."
          : "A stale pointer can hide a lost block.");
}

}  // namespace heldmem::reports

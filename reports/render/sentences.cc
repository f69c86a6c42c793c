#include "reports/render/sentences.h"

#include <fmt/format.h>

#include <algorithm>

#include "reports/render/figures.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMaxHints = 2;

std::string Subject(const Finding& finding) {
  return finding.jvm_purpose
             ? std::string(NamesOf(*finding.jvm_purpose).subject)
             : Printable(finding.name);
}

std::string_view Verb(const Report& report) {
  return report.view == View::kHeld ? "holds" : "allocated";
}

}  // namespace

std::string Headline(const Report& report,
                     const std::vector<Finding>& findings) {
  const bool held = report.view == View::kHeld;
  const Estimate total = report.EstimateOf(report.profile.total);
  if (findings.empty()) {
    if (report.snapshot.sampling.interval == 0) {
      return held ? "Nothing is held." : "Nothing was allocated.";
    }
    return fmt::format("Too little {} to show in the samples: under {}.",
                       held ? "is held" : "was allocated",
                       FormatSize(total.high));
  }
  const Finding& first = findings.front();
  const std::string who = fmt::format("{} {}", Subject(first), Verb(report));
  const std::string whole =
      fmt::format("the {} {} malloc", SizeWithMargin(total),
                  held ? "in use from" : "taken from");
  if (first.tally.bytes == total.bytes) {
    return fmt::format("{} all of {}.", who, whole);
  }
  return fmt::format("{} {}, {} of {}.", who,
                     SizeWithMargin(report.EstimateOf(first.tally)),
                     Percent(first.tally.bytes, total.bytes), whole);
}

std::vector<std::string> Explanations(const Report& report,
                                      const std::vector<Finding>& findings) {
  const auto programs_own = std::ranges::find_if(
      findings, [](const Finding& finding) { return !finding.jvm_purpose; });
  std::vector<std::string> lines;
  std::vector<std::string_view> hinted;
  for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
    const bool hint = report.view == View::kHeld &&
                      !finding->hint.kind.empty() &&
                      hinted.size() < kMaxHints &&
                      std::ranges::count(hinted, finding->hint.kind) == 0;
    std::string line;
    if (finding != findings.begin() && (hint || finding == programs_own)) {
      line = fmt::format(
          "{}{} {} {}.{}",
          finding == programs_own ? "Outside the JVM itself, " : "",
          Subject(*finding), Verb(report),
          SizeWithMargin(report.EstimateOf(finding->tally)), hint ? " " : "");
    }
    if (hint) {
      hinted.push_back(finding->hint.kind);
      line += Printable(finding->hint.text);
    }
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

std::vector<std::string> Gaps(const Report& report) {
  const bool held = report.view == View::kHeld;
  const uint64_t total = report.profile.total.bytes;
  const auto& [unknown, advice] = report.unknown_callers;
  std::vector<std::string> lines;
  if (unknown.bytes > 0 ||
      (total > 0 && report.snapshot.process.jvm != Jvm::kNone)) {
    lines.push_back(fmt::format(
        "No known caller: {} of {} bytes{}.", Percent(unknown.bytes, total),
        held ? "held" : "allocated",
        unknown.bytes > 0 ? " (" + FormatSize(unknown.bytes) + ")" : ""));
  }
  if (!advice.empty()) lines.emplace_back(advice);
  const uint64_t folded = report.snapshot.sampling.folded_stacks;
  if (!held && folded > 0) {
    lines.push_back(fmt::format(
        "To bound heldmem's memory, {} that held nothing lost {} outer "
        "callers. The total is not affected.",
        FormatCount(folded, "stack"), folded == 1 ? "its" : "their"));
  }
  return lines;
}

std::vector<std::string> Footer(const Report& report) {
  const uint64_t interval = report.snapshot.sampling.interval;
  if (interval == 0) {
    return {report.warnings.empty()
                ? "Every block was recorded: the figures are exact."
                : "Not sampled: the figures are exact but for the warning."};
  }
  std::vector<std::string> lines = {
      fmt::format("One sample per {} allocated; ± is a 95% interval.",
                  FormatSize(interval))};
  const Estimate total = report.EstimateOf(report.profile.total);
  if (total.high - total.low > total.bytes) {
    lines.emplace_back(
        "Few samples: a smaller HELDMEM_SAMPLE (run --sample) shows more.");
  }
  return lines;
}

}  // namespace heldmem::reports

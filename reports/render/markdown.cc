#include <algorithm>
#include <functional>
#include <ranges>
#include <string>
#include <vector>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/render/formats.h"
#include "reports/render/scan_sentences.h"
#include "reports/render/sentences.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kRowsInSummary = 5, kCallersInSummary = 3;

// Keeps the commands that sentences mark with backticks. All within is text
// already.
std::string Prose(std::string_view text) {
  std::string prose;
  for (size_t open, close;
       (open = text.find('`')) != text.npos &&
       (close = text.find('`', open + 1)) != text.npos && close > open + 1 &&
       !text.substr(close + 1).starts_with('`');
       text.remove_prefix(close + 1)) {
    prose += MarkdownText(text.substr(0, open)) +
             Printable(text.substr(open, close + 1 - open));
  }
  return prose + MarkdownText(text);
}

std::string FindingInMarkdown(const Finding& finding) {
  const std::string place =
      finding.line == 0 ? "" : SourceLine(finding.file, finding.line);
  std::string text = fmt::format("**{}**", Prose(finding.text));
  if (!finding.evidence.empty()) text += " " + Prose(finding.evidence);
  text += "\n\n";
  if (!place.empty()) text += "Where: " + MarkdownText(place) + "\n\n";
  if (!finding.next_step.empty()) {
    text += "Next: " + Prose(finding.next_step) + "\n\n";
  }
  return text;
}

std::string LedgerInMarkdown(const Report& report) {
  std::vector<LedgerRow> rows =
      LedgerRows(report.snapshot.ledger, report.jvm_memory);
  if (rows.empty()) return "";
  std::ranges::stable_sort(rows, std::greater<>(), &LedgerRow::bytes);
  const uint64_t total = report.snapshot.ledger->total;
  uint64_t rest = 0;
  std::string text = "| resident memory | size |\n| --- | ---: |\n";
  for (size_t i = 0; i < rows.size(); ++i) {
    if (i >= kRowsInSummary || rows[i].bytes < total / 50) {
      rest += rows[i].bytes;
      continue;
    }
    text +=
        fmt::format("| {} | {}{} |\n", rows[i].label,
                    rows[i].estimated ? "≈" : "", FormatSize(rows[i].bytes));
  }
  if (rest > 0) text += fmt::format("| the rest | {} |\n", FormatSize(rest));
  return text + "\n";
}

// Indented, which makes them a block of code.
std::string SitesInMarkdown(const Report& report) {
  const Sites sites =
      FindSites(report.profile, report.jvm_purposes, kRowsInSummary);
  if (sites.top.empty()) return "";
  std::string text = MarkdownText(TitleOf(report)) + ":\n\n";
  for (const Site& site : sites.top) {
    std::string name = site.name;
    if (site.line > 0) name += " (" + SourceLine(site.file, site.line) + ")";
    for (const std::string& caller :
         site.path.callers | std::views::take(kCallersInSummary)) {
      name += " < " + caller;
    }
    text += fmt::format("    {:>13}  {}\n",
                        SizeWithMargin(report.EstimateOf(site.tally)),
                        Ellipsize(Printable(name), 200));
  }
  return text + "\n";
}

}  // namespace

void RenderMarkdown(const Report& report, const Sink& sink) {
  std::string text =
      "### heldmem: " + MarkdownText(Join(HeaderOf(report), ", ")) + "\n\n";
  text += FindingInMarkdown(report.verdict);
  for (size_t i = 1; i < report.findings.size(); ++i) {
    text += FindingInMarkdown(report.findings[i]);
  }
  for (const std::string& warning : report.warnings) {
    text += "Warning: " + Prose(warning) + "\n\n";
  }
  for (const std::string& line : ScanSummary(report)) {
    text += Prose(line) + "\n\n";
  }
  text += LedgerInMarkdown(report) + SitesInMarkdown(report);
  if (!report.IsExact()) text += "± is a 95% interval.\n\n";
  text.pop_back();
  sink(text);
}

}  // namespace heldmem::reports

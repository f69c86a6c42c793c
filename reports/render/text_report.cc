#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/sites.h"
#include "reports/render/formats.h"
#include "reports/render/scan_sentences.h"
#include "reports/render/sentences.h"
#include "reports/render/text_page.h"
#include "reports/render/text_sections.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kScreenLines = 24;
constexpr size_t kLeastRows = 4;
constexpr size_t kMostRows = 10;
constexpr size_t kMostBranchLines = 6;

void WriteAnswer(const Report& report, const std::vector<MainHolder>& holders,
                 TextPage& page) {
  const Finding& verdict = report.verdict;
  const bool held = report.view == View::kHeld;
  if (held) {
    page.Wrapped(Printable(verdict.text), kBold);
    page.Wrapped(Printable(verdict.evidence + " " + verdict.next_step));
    for (const std::string& line : OtherFindings(report)) page.Wrapped(line);
  }
  const std::vector<std::string> scanned = ScanSummary(report);
  if (report.view == View::kLost) {
    for (const std::string& line : scanned) {
      page.Wrapped(line, &line == scanned.data() ? kBold : kPlain);
    }
  } else if (!held || !verdict.IsProblem()) {
    // Where something is wrong, the largest holder would only distract.
    page.Wrapped(Headline(report, holders), held ? kPlain : kBold);
    for (const std::string& line : Explanations(report, holders)) {
      page.Wrapped(line);
    }
  }
  if (held && !scanned.empty() &&
      std::ranges::count(report.findings, Finding::Proof::kLost,
                         &Finding::proof) == 0) {
    page.Wrapped(scanned.front());
  }
  if (const std::string hint = DescendantsHint(report); !hint.empty()) {
    page.Wrapped(hint, kYellow);
  }
  for (const std::string& warning : report.warnings) {
    page.Wrapped("Warning: " + Printable(warning), kYellow);
  }
}

void WriteRows(const Report& report, Sites& sites, size_t lines,
               TextPage& page) {
  const size_t top = page.options().top;
  if (page.options().whole_stacks) {
    return WriteStacks(report, top == 0 ? kMostRows : top, page);
  }
  const size_t branch_lines =
      top == 0 ? std::min(lines / 3, kMostBranchLines) : kMostBranchLines;
  sites.KeepLargest(
      top == 0 ? std::clamp(lines - branch_lines, kLeastRows, kMostRows) : top);
  WriteSites(report, sites, std::max<size_t>(branch_lines, 2), page);
}

}  // namespace

std::vector<std::string> HeaderOf(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  const AllocatorInfo& allocator = snapshot.allocator;
  // jemalloc appends its commit to its version.
  const std::string version =
      allocator.version.substr(0, allocator.version.find('-'));
  const bool is_sum = IsSum(snapshot.process);
  const std::string uptime = FormatDuration(UptimeMillis(snapshot));
  std::vector<std::string> parts = {
      fmt::format("{} ({})", Printable(snapshot.process.program),
                  is_sum ? "sum of " + FormatCount(snapshot.process.instances,
                                                   "instance")
                         : "pid " + std::to_string(snapshot.process.pid)),
      Printable(allocator.name + (version.empty() ? "" : " " + version)),
      (snapshot.process.is_attached                  ? "attached for "
       : ReasonOf(snapshot.process) == Reason::kExit ? "at exit, after "
                                                     : "up ") +
          uptime + (is_sum ? " on average" : "")};
  if (const auto resident = ResidentBytes(snapshot)) {
    parts.push_back(FormatSize(*resident) + " resident");
    if (const auto limit = LimitOf(snapshot)) {
      parts.back() += ", limit " + FormatSize(limit->bytes);
    }
  }
  if (analysis.service != nullptr) {
    const Service& service = *analysis.service;
    const std::optional<Limit> limit = LimitOf(snapshot);
    parts = {
        fmt::format("{} ({})", Printable(snapshot.process.program),
                    FormatCount(std::ranges::count_if(service.members,
                                                      &Member::IsRunning),
                                "process")),
        parts[1],
        fmt::format("{}{} in all (PSS){}", service.pss_is_estimate ? "~" : "",
                    FormatSize(service.pss),
                    limit ? ", limit " + FormatSize(limit->bytes) : "")};
  }
  for (const std::string& setting : allocator.settings) {
    parts.push_back(Printable(setting));
  }
  return parts;
}

void RenderText(const Report& report, const TextOptions& options,
                const Sink& sink) {
  Sites sites = FindSites(
      report.profile, report.jvm_purposes,
      std::max(options.whole_stacks ? 0 : options.top, kSitesForMainHolders));
  TextPage page(options), footer(options);
  page.Joined(HeaderOf(report), "  ", kPlain);
  page.Line();
  WriteAnswer(report, FindMainHolders(sites, report.profile.total), page);
  if (!HasView(report.snapshot, report.view)) return sink(page.text());
  if (report.view == View::kHeld) {
    WriteService(report, page);
    WriteOutliers(report, page);
    WriteSuspects(report, page);
    WriteLedger(report, page);
    WriteTrend(report, page);
  }
  if (options.arenas) WriteArenas(report.snapshot, page);

  WriteOtherRuns(report, footer);
  footer.Line();
  for (const std::string& line : Gaps(report)) footer.Wrapped(line);
  for (const std::string& line : Footer(report)) footer.Wrapped(line, kFaint);

  if (!sites.top.empty()) {
    page.Section(TitleOf(report));
    const size_t used =
        page.lines() + footer.lines() + 1;  // And "other sites".
    WriteRows(report, sites, kScreenLines - std::min(used, kScreenLines), page);
  }
  sink(page.text());
  sink(footer.text());
}

}  // namespace heldmem::reports

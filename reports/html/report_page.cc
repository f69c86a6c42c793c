#include "reports/html/report_page.h"

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reports/analysis/figures.h"
#include "reports/analysis/findings.h"
#include "reports/html/memory_data.h"
#include "reports/html/page.h"
#include "reports/html/profile_data.h"
#include "reports/render/sentences.h"
#include "reports/render/text_report.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// `held` is a report of that view.
Json VerdictData(const Report& held) {
  const Verdict& verdict = held.verdict;
  std::vector<std::string> evidence = {Printable(verdict.evidence)};
  std::erase(evidence, "");
  // Where something is wrong, the largest holder would only distract.
  if (verdict.kind == "steady" || verdict.kind == "unknown") {
    const std::vector<Finding> findings = FindFindings(
        FindSites(held.profile, held.jvm_purposes, kSitesForFindings),
        held.profile.total);
    evidence.push_back(Headline(held, findings));
    for (std::string& line : Explanations(held, findings)) {
      evidence.push_back(std::move(line));
    }
  }
  return {{"kind", verdict.kind},
          {"text", Printable(verdict.text)},
          {"evidence", evidence},
          {"next_step", Printable(verdict.next_step)}};
}

Json SuspectsData(const Report& report) {
  Json suspects = Json::array();
  for (const Suspect& suspect : report.suspects) {
    const Growth& growth = suspect.growth;
    Json& data = suspects.emplace_back(
        EstimateData(EstimateIn(report.snapshot, View::kHeld, suspect.held)));
    constexpr std::string_view kCalledBy = " < ";
    const size_t end = suspect.name.find(kCalledBy);
    data["name"] = Printable(suspect.name.substr(0, end));
    if (end != std::string::npos) {
      data["callers"] = Texts({suspect.name.substr(end + kCalledBy.size())});
    }
    data["bytes_per_milli"] = growth.bytes_per_milli;
    data["growth"] =
        "+" + FormatRate(growth.bytes_per_milli) + " " +
        Since(growth.observed_millis, UptimeMillis(report.snapshot));
    data["confidence"] = NameOf(growth.confidence);
  }
  return suspects;
}

Json ProcessData(const Moment& moment, const std::string& remark) {
  return {{"program", Printable(moment.process.program)},
          {"pid", moment.process.pid},
          {"held", moment.held.bytes},
          {"uptime_millis", moment.uptime_millis},
          {"path", Printable(moment.path)},
          {"remark", Printable(remark)}};
}

std::string RemarkOn(const Moment& instance,
                     std::span<const Outlier> outliers) {
  for (const Outlier& outlier : outliers) {
    if (outlier.instance != &instance) continue;
    return outlier.what + " has " + FormatSize(outlier.bytes) +
           ", where the others have " +
           (outlier.typical_bytes == 0 ? "little or none"
                                       : FormatSize(outlier.typical_bytes));
  }
  return "";
}

// What the snapshot is a sum of, or else what shared its folder.
Json ProcessesData(const Report& report) {
  const History& history = report.history;
  Json rows = Json::array();
  for (const Moment& instance : history.instances) {
    rows.push_back(ProcessData(instance, RemarkOn(instance, report.outliers)));
  }
  if (!rows.empty()) return {{"title", "Instances"}, {"rows", rows}};
  for (const Moment& run : history.other_runs) {
    rows.push_back(ProcessData(
        run, run.process.reason == "limit" ? "Last seen near its limit" : ""));
  }
  if (rows.empty()) return {};
  return {{"title", "Other processes in this folder"}, {"rows", rows}};
}

}  // namespace

void RenderHtml(const Report& report, const Sink& sink) {
  const Snapshot& snapshot = report.snapshot;
  const std::vector<std::string> header = HeaderOf(snapshot);
  Json page;
  page["title"] = header.front();
  page["facts"] = std::span(header).subspan(1);
  page["time_millis"] = TimeMillis(snapshot);
  page["warnings"] = Texts(report.warnings);
  page["suspects"] = SuspectsData(report);
  page["ledger"] = LedgerData(report);
  page["container"] = ContainerData(snapshot);
  page["trend"] = TrendData(report.history.series);
  page["arenas"] = ArenasData(snapshot.allocator);
  page["processes"] = ProcessesData(report);

  PageStacks stacks;
  Json views = Json::array();
  const auto add = [&](const Report& of_view) {
    views.push_back(ViewData(of_view, stacks));
    if (of_view.view == View::kHeld) page["verdict"] = VerdictData(of_view);
  };
  for (const ViewTraits& traits : kViews) {
    if (traits.view == report.view) {
      add(report);
    } else {
      add(Analyze(snapshot, traits.view, report.history));
    }
  }
  page["profile"] =
      ProfileData(std::move(views), stacks, static_cast<size_t>(report.view));
  WritePage(page.dump(), sink);
}

}  // namespace heldmem::reports

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "reports/analysis/figures.h"
#include "reports/analysis/sites.h"
#include "reports/html/page.h"
#include "reports/html/page_data.h"
#include "reports/render/formats.h"
#include "reports/render/scan_sentences.h"
#include "reports/render/sentences.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// `held` is a report of that view.
Json VerdictData(const Report& held) {
  const Finding& verdict = held.verdict;
  std::vector<std::string> evidence = {Printable(verdict.evidence)};
  evidence.push_back(DescendantsHint(held));
  std::erase(evidence, "");
  for (std::string& line : OtherFindings(held)) {
    evidence.push_back(std::move(line));
  }
  for (std::string& line : ScanSummary(held)) {
    evidence.push_back(std::move(line));
  }
  // Where something is wrong, the largest holder would only distract.
  if (!verdict.IsProblem()) {
    const std::vector<MainHolder> holders = FindMainHolders(
        FindSites(held.profile, held.jvm_purposes, kSitesForMainHolders),
        held.profile.total);
    evidence.push_back(Headline(held, holders));
    for (std::string& line : Explanations(held, holders)) {
      evidence.push_back(std::move(line));
    }
  }
  return {{"kind", NameOf(verdict.kind)},
          {"text", Printable(verdict.text)},
          {"evidence", evidence},
          {"next_step", Printable(verdict.next_step)}};
}

Json SuspectsData(const Analysis& analysis) {
  Json suspects = Json::array();
  for (const Suspect& suspect : analysis.suspects) {
    const Growth& growth = suspect.growth;
    Json& data = suspects.emplace_back(
        EstimateData(EstimateIn(analysis.snapshot, View::kHeld, suspect.held)));
    constexpr std::string_view kCalledBy = " < ";
    const size_t end = suspect.name.find(kCalledBy);
    data["name"] = Printable(suspect.name.substr(0, end));
    if (end != std::string::npos) {
      data["callers"] = Texts({suspect.name.substr(end + kCalledBy.size())});
    }
    data["bytes_per_milli"] = growth.bytes_per_milli;
    data["growth"] =
        "+" + FormatRate(growth.bytes_per_milli) + " " +
        Since(growth.observed_millis, UptimeMillis(analysis.snapshot));
    data["confidence"] = NameOf(growth.confidence);
  }
  return suspects;
}

Json ProcessData(const SnapshotSummary& summary, const std::string& remark) {
  return {{"program", Printable(summary.process.program)},
          {"pid", summary.process.pid},
          {"held", summary.held.bytes},
          {"uptime_millis", summary.uptime_millis},
          {"path", Printable(summary.path)},
          {"remark", Printable(remark)}};
}

std::string RemarkOn(const SnapshotSummary& instance,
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

Json MemberData(const Member& member) {
  const bool is_fine =
      member.verdict && member.IsRunning() && !member.verdict->IsProblem();
  return {{"program", Printable(member.program)},
          {"pid", member.pid},
          {"held", member.own_held},
          {"pss", member.pss},
          {"uptime_millis", member.age_millis},
          {"path", is_fine ? WordFor(member) : ""},
          {"remark", is_fine ? ""
                     : member.verdict && member.IsRunning()
                         ? Printable(member.verdict->text)
                         : WordFor(member)}};
}

// What the snapshot is a sum of, or else what shared its folder.
Json ProcessesData(const Analysis& analysis) {
  if (analysis.service != nullptr) {
    return {{"title", "Processes"},
            {"rows", ListOf(analysis.service->members, MemberData)}};
  }
  const History& history = analysis.history;
  Json rows = Json::array();
  for (const SnapshotSummary& instance : history.instances) {
    rows.push_back(
        ProcessData(instance, RemarkOn(instance, analysis.outliers)));
  }
  if (!rows.empty()) return {{"title", "Instances"}, {"rows", rows}};
  for (const SnapshotSummary& run : history.other_runs) {
    rows.push_back(ProcessData(run, ReasonOf(run.process) == Reason::kLimit
                                        ? "Last seen near its limit"
                                        : ""));
  }
  if (rows.empty()) return {};
  return {{"title", "Other processes in this folder"}, {"rows", rows}};
}

}  // namespace

void RenderHtml(const Analysis& analysis, View first, const Sink& sink) {
  const Snapshot& snapshot = analysis.snapshot;
  const std::vector<std::string> header = HeaderOf(analysis);
  Json page;
  page["title"] = header.front();
  page["facts"] = std::span(header).subspan(1);
  page["time_millis"] = TimeMillis(snapshot);
  page["warnings"] = Texts(analysis.warnings);
  page["suspects"] = SuspectsData(analysis);
  page["ledger"] = LedgerData(analysis);
  page["container"] = ContainerData(analysis);
  page["jvm"] = JvmData(analysis);
  page["trend"] = TrendData(analysis.history.series);
  page["arenas"] = ArenasData(snapshot.allocator);
  page["processes"] = ProcessesData(analysis);

  PageStacks stacks;
  Json views = Json::array();
  for (const ViewTraits& traits : kViews) {
    if (!HasView(snapshot, traits.view)) continue;
    const Report report = ReportOn(analysis, traits.view);
    views.push_back(ViewData(report, stacks));
    if (traits.view == View::kHeld) page["verdict"] = VerdictData(report);
  }
  page["profile"] =
      ProfileData(std::move(views), stacks,
                  HasView(snapshot, first) ? static_cast<size_t>(first) : 0);
  WritePage(page.dump(), sink);
}

}  // namespace heldmem::reports

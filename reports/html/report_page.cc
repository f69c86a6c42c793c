#include <span>
#include <string>
#include <utility>
#include <vector>

#include <algorithm>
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

// Where the stacks of what it is about are likeliest to be.
View ViewOf(const Finding& finding) {
  switch (finding.cause) {
    case Cause::kArenas:
    case Cause::kFragmentation:
      return View::kPinned;
    case Cause::kMmapThreshold:
      return View::kGrowth;
    case Cause::kMappings:
    case Cause::kMappingCount:
    case Cause::kSharedMemory:
    case Cause::kMetaspace:
    case Cause::kCodeCache:
    case Cause::kJavaHeap:
    case Cause::kGoHeap:
    case Cause::kHugePages:
      return View::kMapped;
    default:
      return View::kHeld;
  }
}

Json FindingData(const Finding& finding, std::vector<std::string> more = {}) {
  more.insert(more.begin(), Printable(finding.evidence));
  std::erase(more, "");
  // The stacks that made these are in no view.
  const bool is_in_a_view =
      finding.cause != Cause::kThreads && finding.cause != Cause::kZombies &&
      finding.cause != Cause::kProcesses && finding.cause != Cause::kKernel &&
      finding.cause != Cause::kSockets && finding.cause != Cause::kPageCache;
  return {{"kind", NameOf(finding.kind)},
          {"text", Printable(finding.text)},
          {"evidence", more},
          {"next_step", Printable(finding.next_step)},
          {"name", Printable(finding.name)},
          {"source",
           finding.line == 0 ? "" : SourceLine(finding.file, finding.line)},
          {"frames", Texts(finding.frames)},
          {"view",
           finding.IsProblem() && is_in_a_view ? NameOf(ViewOf(finding)) : ""}};
}

// `held` is a report of that view.
Json VerdictData(const Report& held) {
  const Finding& verdict = held.verdict;
  std::vector<std::string> evidence = {DescendantsHint(held)};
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
  return FindingData(verdict, std::move(evidence));
}

Json HoldersData(const Analysis& analysis) {
  if (!HasProof(analysis.snapshot)) return {};
  const auto data = [&](const ScannedHolder& holder, View view,
                        const Tally& tally) {
    Json row = EstimateData(EstimateIn(analysis.snapshot, view, tally));
    row["name"] = Printable(holder.name);
    row["class_name"] = Printable(holder.class_name);
    row["view"] = NameOf(view);
    return row;
  };
  Json rows = Json::array();
  for (const ScannedHolder& holder : analysis.scanned) {
    if (holder.lost.bytes > 0) {
      rows.push_back(data(holder, View::kLost, holder.lost));
    }
  }
  for (const ScannedHolder* holder : MainReachable(analysis)) {
    Json& row =
        rows.emplace_back(data(*holder, View::kHeld, holder->reachable));
    row["root"] = Printable(holder->root_words);
    row["root_share"] = holder->root_share;
    row["chain"] = Texts(holder->chain);
  }
  return rows;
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
    if (suspect.line > 0) {
      data["place"] = SourceLine(suspect.file, suspect.line);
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
          {"estimated", member.pss_is_estimate},
          {"private", std::min(member.unshared, member.pss)},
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
  Json& others = page["other_findings"] = Json::array();
  for (size_t i = 1; i < analysis.findings.size(); ++i) {
    others.push_back(FindingData(analysis.findings[i]));
  }
  page["holders"] = HoldersData(analysis);
  page["timeline"] = TimelineData(snapshot);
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
    if (traits.view != View::kHeld) continue;
    page["verdict"] = VerdictData(report);
    std::string summary;
    RenderMarkdown(report, [&](std::string_view text) { summary += text; });
    page["summary"] = summary;
  }
  page["profile"] =
      ProfileData(std::move(views), stacks,
                  HasView(snapshot, first) ? static_cast<size_t>(first) : 0);
  WritePage(page.dump(), sink);
}

}  // namespace heldmem::reports

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <string_view>
#include <utility>

#include "reports/html/page.h"
#include "reports/html/page_data.h"
#include "reports/render/sentences.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

Json ChangeData(const Change& change) {
  return {{"before", change.before},
          {"bytes", change.after},
          {"margin", change.Margin()}};
}

std::string When(const SnapshotSummary& summary, bool with_process) {
  return (with_process ? Describe(summary.process) + ", up " : "up ") +
         FormatDuration(summary.uptime_millis);
}

Json PartsData(const Diff& diff) {
  Json parts = Json::array();
  for (const PartChange& part : diff.parts) {
    Json& data = parts.emplace_back(ChangeData(part.change));
    data["key"] = part.key;
    data["label"] = part.label;
  }
  return parts;
}

Json ChangedSitesData(const Diff& diff, size_t count) {
  Json sites = Json::array();
  for (const StackChange& standout : std::span(diff.standouts).first(count)) {
    Json& site = sites.emplace_back(ChangeData(standout.change));
    site["name"] = Printable(standout.holder);
    site["place"] = standout.stack_count > 1
                        ? FormatCount(standout.stack_count, "stack")
                        : "";
    // Two stacks of one holder may differ in nothing else.
    if (standout.stack_count == 1 && !standout.frames.empty()) {
      const std::string innermost = FrameLabel(diff.frames[standout.frames[0]]);
      if (innermost != Printable(standout.holder)) {
        site["callees"] = Texts({innermost});
      }
    }
    site["callers"] = CallersData(standout.callers, 0);
  }
  return sites;
}

struct DiffRow {
  Change change;
  int64_t found = 0;  // The part of the change that is among the standouts.
};

std::map<uint32_t, DiffRow> RowsOf(const Diff& diff, PageStacks& stacks) {
  // The holders whose smaller changes stand out when taken together.
  std::set<std::string_view> grouped;
  for (const StackChange& standout : diff.standouts) {
    if (standout.stack_count > 1) grouped.insert(standout.holder);
  }
  const std::vector<uint32_t> frame_ids = stacks.AddFrames(diff.frames);
  std::map<uint32_t, DiffRow> rows;
  for (const StackChange& stack : diff.stacks) {
    DiffRow& row = rows[stacks.AddStack(stack.frames, frame_ids)];
    row.change += stack.change;
    if (stack.change.IsBeyondError() || grouped.contains(stack.holder)) {
      row.found += stack.change.delta();
    }
  }
  return rows;
}

Json DiffView(const Diff& diff, PageStacks& stacks) {
  Json view = ViewHeading(diff.view);
  view["meaning"] = "How the " + std::string(NameOf(diff.view)) +
                    " bytes changed from the old snapshot to the new. A frame "
                    "is as wide as its gains and losses together.";
  const bool exact = diff.total.variance == 0 &&
                     TraitsOf(diff.view).accuracy != Accuracy::kEstimated;
  view["accuracy"] = exact ? "exact" : "estimated";
  view["total"] = ChangeData(diff.total);
  for (const char* column : {"stack", "before", "bytes", "variance", "found"}) {
    view[column] = Json::array();
  }
  for (const auto& [stack, row] : RowsOf(diff, stacks)) {
    view["stack"].push_back(stack);
    view["before"].push_back(row.change.before);
    view["bytes"].push_back(row.change.after);
    view["variance"].push_back(row.change.variance);
    view["found"].push_back(row.found);
  }
  const size_t listed = std::min(diff.standouts.size(), kSitesInPage);
  view["sites"] = ChangedSitesData(diff, listed);
  view["other_sites"] = diff.standouts.size() - listed;
  view["notes"] = Json::array();
  if (diff.total.variance > 0) {
    view["notes"].push_back(
        "± is a 95% interval. Changes within sampling error are grey in the "
        "graph, and left out of the table.");
  }
  return view;
}

}  // namespace

void RenderDiffHtml(const Diff& diff, std::vector<std::string> warnings,
                    const Sink& sink) {
  if (diff.same_process &&
      diff.after.uptime_millis < diff.before.uptime_millis) {
    warnings.emplace_back("The old snapshot was taken after the new one.");
  }
  Json page;
  page["title"] = Printable("Changes in " + (diff.same_process
                                                 ? Describe(diff.after.process)
                                                 : diff.after.process.program));
  page["facts"] = Texts({"old: " + When(diff.before, !diff.same_process),
                         "new: " + When(diff.after, !diff.same_process)});
  page["verdict"] = {{"kind", "diff"}, {"text", Printable(Headline(diff))}};
  page["warnings"] = Texts(warnings);
  if (!diff.parts.empty()) page["part_changes"] = PartsData(diff);
  PageStacks stacks;
  Json views = Json::array();
  views.push_back(DiffView(diff, stacks));
  page["profile"] = ProfileData(std::move(views), stacks, 0);
  WritePage(page.dump(), sink);
}

}  // namespace heldmem::reports

#include <array>
#include <map>
#include <set>
#include <string>
#include <utility>

#include <algorithm>
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/sites.h"
#include "reports/html/page_data.h"
#include "reports/render/sentences.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMaxCallers = 5;

struct ViewCaption {
  std::string_view title;
  std::string_view noun;
  std::string_view meaning;
};

// In the order of View.
constexpr std::array<ViewCaption, kViews.size()> kViewCaptions = {{
    {"Held", "block",
     "In use from malloc when the snapshot was taken. None of it had been "
     "freed."},
    {"Allocated", "block",
     "Everything taken from malloc since the start, including what has been "
     "freed since."},
    {"Peak", "block",
     "In use from malloc when the total was highest. Some or all of it may "
     "have been freed since."},
    {"Growth", "",
     "What the allocator took from the kernel for each stack's blocks since "
     "the start, whether or not they have been freed since."},
    {"Pinned", "",
     "Memory that has been freed but is still resident, under the live blocks "
     "that keep it from going back to the kernel."},
    {"Mapped", "mapping",
     "The resident part of what the program mapped itself, outside malloc, and "
     "had not unmapped when the snapshot was taken."},
    {"Lost", "block",
     "Held, though a scan found nothing that points to it. The program cannot "
     "free it."},
}};

struct StackRow {
  Tally tally;
  std::vector<const Stack*> stacks;
  uint32_t site = 0;
};
using StackRows =
    std::map<uint32_t, StackRow>;  // By the stack's number in the page.

template <typename Figure>
Json Column(const StackRows& rows, Figure Tally::* figure) {
  Json column = Json::array();
  for (const auto& [id, row] : rows) column.push_back(row.tally.*figure);
  return column;
}

Json AgesData(const StackRows& rows, const Snapshot& snapshot) {
  Json ages;
  ages["uptime_millis"] = UptimeMillis(snapshot);
  Json& column = ages["cohorts"] = Json::array();
  for (const auto& [id, row] : rows) {
    Json& cohorts = column.emplace_back(Json::array());
    for (const Stack* stack : row.stacks) {
      for (const Cohort& cohort : stack->cohorts) {
        cohorts.push_back(cohort.age_millis);
        cohorts.push_back(cohort.bytes);
      }
    }
  }
  return ages;
}

Json SitesData(const Report& report, const Sites& sites) {
  Json list = Json::array();
  std::set<std::string_view> hints;
  for (const Site& site : sites.top) {
    std::vector<std::string> callees = {site.native_callee, site.callee};
    std::erase(callees, "");
    Json& data = list.emplace_back(EstimateData(report.EstimateOf(site.tally)));
    data["objects"] = site.tally.objects;
    data["name"] = Printable(site.name);
    data["place"] = SourceLine(site.file, site.line);
    data["callees"] = Texts(callees);
    data["callers"] = CallersData(site.path.callers, site.path.forks);
    // A hint says what frees held memory, and once is enough.
    if (report.view == View::kHeld && hints.insert(site.hint.text).second) {
      data["hint"] = Printable(site.hint.text);
    }
  }
  return list;
}

Json NotesData(const Report& report) {
  std::vector<std::string> notes = Gaps(report);
  for (std::string& line : Footer(report)) notes.push_back(std::move(line));
  if (report.view == View::kPeak) notes.push_back(TitleOf(report) + ".");
  return notes;
}

// What EstimateIn takes from the snapshot.
Json SamplingData(const Snapshot& snapshot, View view) {
  const bool measured = TraitsOf(view).accuracy == Accuracy::kMeasured;
  const std::optional<uint64_t> most =
      view == View::kHeld ? CountedInUse(snapshot.allocator) : std::nullopt;
  return {{"interval", measured ? 0 : snapshot.sampling.interval},
          {"most_bytes", most ? Json(*most) : Json()}};
}

}  // namespace

Json EstimateData(const Estimate& estimate) {
  return {{"bytes", estimate.bytes},
          {"low", estimate.low},
          {"high", estimate.high}};
}

Json CallersData(std::vector<std::string> callers, size_t forks) {
  if (callers.size() > kMaxCallers) {
    callers.resize(kMaxCallers);
    callers.emplace_back("…");
  } else if (forks > 0) {
    callers.push_back(forks == 1 ? "…" : FormatCount(forks, "caller"));
  }
  return Texts(callers);
}

Json ViewHeading(View view) {
  const ViewCaption& words = kViewCaptions[static_cast<size_t>(view)];
  return {{"name", NameOf(view)},
          {"title", words.title},
          {"meaning", words.meaning},
          {"noun", words.noun}};
}

Json ViewData(const Report& report, PageStacks& stacks) {
  const Profile& profile = report.profile;
  const std::vector<uint32_t> frame_ids = stacks.AddFrames(profile.frames);
  const Sites sites = FindSites(profile, report.jvm_purposes, kSitesInPage);
  StackRows rows;
  for (size_t i = 0; i < profile.traces.size(); ++i) {
    const Trace& trace = profile.traces[i];
    StackRow& row = rows[stacks.AddStack(trace.frames, frame_ids)];
    row.site = std::min<uint32_t>(sites.of_trace[i], kSitesInPage);
    row.tally += trace.tally;
    row.stacks.push_back(trace.stack);
  }
  Json view = ViewHeading(report.view);
  view["accuracy"] = report.IsExact() ? "exact" : "estimated";
  view["sampling"] = SamplingData(report.snapshot, report.view);
  view["total"] = EstimateData(report.EstimateOf(profile.total));
  Json& ids = view["stack"] = Json::array();
  for (const auto& [id, row] : rows) ids.push_back(id);
  view["bytes"] = Column(rows, &Tally::bytes);
  view["objects"] = Column(rows, &Tally::objects);
  view["variance"] = Column(rows, &Tally::variance);
  view["observed"] = Column(rows, &Tally::observed_bytes);
  view["coarsest"] = Column(rows, &Tally::coarsest_interval);
  if (report.view == View::kMapped) {
    view["mapped_size"] = Column(rows, &Tally::mapped_size);
  }
  if (report.view == View::kHeld) {
    view["ages"] = AgesData(rows, report.snapshot);
  }
  Json& site_of_row = view["site"] = Json::array();
  for (const auto& [id, row] : rows) site_of_row.push_back(row.site);
  view["sites"] = SitesData(report, sites);
  view["other_sites"] = sites.other_count;
  view["notes"] = NotesData(report);
  return view;
}

Json ProfileData(Json views, const PageStacks& stacks, size_t first) {
  const PageStacks::Packed packed = stacks.Pack();
  for (Json& view : views) {
    for (Json& stack : view["stack"]) {
      stack = packed.positions[stack.get<uint32_t>()];
    }
  }
  Json frames = Json::array();
  for (const PageFrame& frame : stacks.frames()) {
    frames.push_back({{"name", frame.name},
                      {"label", frame.label},
                      {"place", frame.where},
                      {"kind", frame.kind},
                      {"source", frame.source},
                      {"function", frame.function}});
  }
  Json profile;
  profile["frames"] = std::move(frames);
  profile["stacks"] = packed.stacks;
  profile["views"] = std::move(views);
  profile["first_view"] = first;
  return profile;
}

}  // namespace heldmem::reports

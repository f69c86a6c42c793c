#include "reports/html/profile_data.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "reports/render/sentences.h"
#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kMaxCallers = 5;

struct ViewWords {
  std::string_view title;
  std::string_view noun;
  std::string_view meaning;
};

// In the order of View.
constexpr std::array<ViewWords, kViews.size()> kViewWords = {{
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
}};

Json EstimateData(const Estimate& estimate) {
  return {{"bytes", estimate.bytes},
          {"low", estimate.low},
          {"high", estimate.high}};
}

// By the number of the stack in the page.
using Rows = std::map<uint32_t, Tally>;

template <typename Figure>
Json Column(const Rows& rows, Figure Tally::* figure) {
  Json column = Json::array();
  for (const auto& [stack, tally] : rows) column.push_back(tally.*figure);
  return column;
}

Json SitesData(const Report& report, const Sites& sites) {
  Json list = Json::array();
  std::vector<std::string_view> hinted;
  for (const Site& site : sites.top) {
    Json data = SiteData(site, report.EstimateOf(site.tally));
    // A hint says what frees held memory, and once is enough.
    if (report.view != View::kHeld ||
        std::ranges::count(hinted, site.hint.text) > 0) {
      data["hint"] = "";
    }
    hinted.emplace_back(site.hint.text);
    list.push_back(std::move(data));
  }
  return list;
}

}  // namespace

Json SiteData(const Site& site, const Estimate& estimate) {
  std::vector<std::string> callees = {site.native_callee, site.callee};
  std::erase(callees, "");
  std::vector<std::string> callers = site.path.callers;
  if (callers.size() > kMaxCallers) {
    callers.resize(kMaxCallers);
    callers.emplace_back("…");
  } else if (site.path.forks > 0) {
    callers.push_back(
        site.path.forks == 1 ? "…" : FormatCount(site.path.forks, "caller"));
  }
  std::string place(BaseName(site.file));
  if (!place.empty() && site.line > 0) place += ":" + std::to_string(site.line);
  Json data = EstimateData(estimate);
  data["objects"] = site.tally.objects;
  data["name"] = Printable(site.name);
  data["place"] = Printable(place);
  data["callees"] = Texts(callees);
  data["callers"] = Texts(callers);
  data["hint"] = Printable(site.hint.text);
  return data;
}

void ProfileData::AddView(const Report& report) {
  const Snapshot& snapshot = report.snapshot;
  const std::vector<Trace>& traces = report.profile.traces;
  const std::vector<uint32_t> ids = stacks_.Add(report.profile);
  Rows rows;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (traces[i].tally.bytes > 0 || report.view == View::kMapped) {
      rows[ids[i]] += traces[i].tally;
    }
  }
  const ViewWords& words = kViewWords[static_cast<size_t>(report.view)];
  const bool measured = TraitsOf(report.view).accuracy == Accuracy::kMeasured;
  const Sites sites =
      FindSites(report.profile, report.jvm_purposes, kSitesInPage);
  Json view;
  view["name"] = NameOf(report.view);
  view["title"] = words.title;
  view["meaning"] = words.meaning;
  view["noun"] = words.noun;
  view["accuracy"] = report.IsExact() ? "exact" : "estimated";
  view["interval"] = measured ? 0 : snapshot.sampling.interval;
  view["total"] = EstimateData(report.EstimateOf(report.profile.total));
  Json& stack_column = view["stack"] = Json::array();
  for (const auto& [stack, tally] : rows) stack_column.push_back(stack);
  view["bytes"] = Column(rows, &Tally::bytes);
  view["objects"] = Column(rows, &Tally::objects);
  view["variance"] = Column(rows, &Tally::variance);
  view["observed"] = Column(rows, &Tally::observed_bytes);
  view["coarsest"] = Column(rows, &Tally::coarsest_interval);
  if (report.view == View::kMapped) {
    view["mapped_size"] = Column(rows, &Tally::mapped_size);
  }
  view["sites"] = SitesData(report, sites);
  view["other_sites"] = sites.other_count;
  view["notes"] = Gaps(report);
  views_.push_back(std::move(view));
}

Json ProfileData::Finish(size_t first) && {
  const PageStacks::Packed packed = stacks_.Pack();
  for (Json& view : views_) {
    for (Json& stack : view["stack"]) {
      stack = packed.positions[stack.get<uint32_t>()];
    }
  }
  Json frames = Json::array();
  for (const PageFrame& frame : stacks_.frames()) {
    frames.push_back({{"name", frame.name},
                      {"label", frame.label},
                      {"place", frame.place},
                      {"kind", frame.kind}});
  }
  Json profile;
  profile["frames"] = std::move(frames);
  profile["stacks"] = packed.stacks;
  profile["views"] = std::move(views_);
  profile["first_view"] = first;
  return profile;
}

}  // namespace heldmem::reports

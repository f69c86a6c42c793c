#include <algorithm>
#include <functional>
#include <span>

#include "reports/analysis/site_labeller.h"
#include "reports/analysis/sites.h"

namespace heldmem::reports {
namespace {

struct MethodGroup {
  const Site* largest;
  Tally tally;
};

std::vector<MethodGroup> GroupByMethod(std::span<const Site> sites) {
  std::vector<MethodGroup> groups;
  for (const Site& site : sites) {
    const auto same =
        std::ranges::find_if(groups, [&](const MethodGroup& group) {
          const Site& other = *group.largest;
          return site.is_method && other.is_method && site.name == other.name &&
                 site.file == other.file;
        });
    if (same == groups.end()) {
      groups.push_back({&site, site.tally});
    } else {
      same->tally += site.tally;
    }
  }
  return groups;
}

// zlib allocates an Inflater's window on first use, which may be in a helper.
// The window belongs with the caller that constructed the Inflater, whose own
// part is about a fifth as large.
MethodGroup* ConstructorOf(const MethodGroup& helper,
                           std::vector<MethodGroup>& groups) {
  const Site& site = *helper.largest;
  if (site.hint.kind != kInflaterHint || site.callee.ends_with("<init>")) {
    return nullptr;
  }
  for (const std::string& caller : site.path.callers) {
    for (MethodGroup& group : groups) {
      const Site& other = *group.largest;
      if (&group != &helper && other.name == caller &&
          other.hint.kind == kInflaterHint &&
          other.callee.ends_with("<init>") &&
          group.tally.bytes > helper.tally.bytes / 20) {
        return &group;
      }
    }
  }
  return nullptr;
}

std::string NameOf(const Site& site) {
  return site.is_method ? NameInFull(site.name, site.file) : site.name;
}

}  // namespace

std::vector<MainHolder> FindMainHolders(const Sites& sites,
                                        const Tally& total) {
  std::vector<MethodGroup> groups = GroupByMethod(std::span(sites.top).first(
      std::min(sites.top.size(), kSitesForMainHolders)));
  for (MethodGroup& helper : groups) {
    if (MethodGroup* constructor = ConstructorOf(helper, groups)) {
      constructor->tally += helper.tally;
      helper.tally = {};
    }
  }
  std::ranges::stable_sort(groups, std::greater<>(),
                           [](const MethodGroup& h) { return h.tally.bytes; });
  std::vector<MainHolder> holders;
  bool only_jvm = true;
  for (const auto& [site, tally] : groups) {
    if (tally.bytes == 0) break;
    if (holders.empty() || tally.bytes >= total.bytes / 10 ||
        (only_jvm && !site->jvm_purpose && tally.bytes >= total.bytes / 50)) {
      holders.push_back({NameOf(*site), site->jvm_purpose, tally, site->hint});
      only_jvm &= site->jvm_purpose.has_value();
    }
  }
  return holders;
}

}  // namespace heldmem::reports

#include "reports/analysis/findings.h"

#include <algorithm>
#include <functional>
#include <span>

#include "reports/analysis/site_labeller.h"

namespace heldmem::reports {
namespace {

struct MethodGroup {
  const Site* largest;
  Tally tally;
};

std::vector<MethodGroup> GroupByMethod(std::span<const Site> sites) {
  std::vector<MethodGroup> holders;
  for (const Site& site : sites) {
    const auto same =
        std::ranges::find_if(holders, [&](const MethodGroup& holder) {
          const Site& other = *holder.largest;
          return site.is_method && other.is_method && site.name == other.name &&
                 site.file == other.file;
        });
    if (same == holders.end()) {
      holders.push_back({&site, site.tally});
    } else {
      same->tally += site.tally;
    }
  }
  return holders;
}

// zlib allocates an Inflater's window on first use, which may be in a helper.
// The window belongs with the caller that constructed the Inflater, whose own
// part is about a fifth as large.
MethodGroup* ConstructorOf(const MethodGroup& helper,
                           std::vector<MethodGroup>& holders) {
  const Site& site = *helper.largest;
  if (site.hint.kind != kInflaterHint || site.callee.ends_with("<init>")) {
    return nullptr;
  }
  for (const std::string& caller : site.path.callers) {
    for (MethodGroup& holder : holders) {
      const Site& other = *holder.largest;
      if (&holder != &helper && other.name == caller &&
          other.hint.kind == kInflaterHint &&
          other.callee.ends_with("<init>") &&
          holder.tally.bytes > helper.tally.bytes / 20) {
        return &holder;
      }
    }
  }
  return nullptr;
}

std::string NameOf(const Site& site) {
  return site.is_method ? NameInFull(site.name, site.file) : site.name;
}

}  // namespace

std::vector<Finding> FindFindings(const Sites& sites, const Tally& total) {
  std::vector<MethodGroup> holders = GroupByMethod(std::span(sites.top).first(
      std::min(sites.top.size(), kSitesForFindings)));
  for (MethodGroup& helper : holders) {
    if (MethodGroup* constructor = ConstructorOf(helper, holders)) {
      constructor->tally += helper.tally;
      helper.tally = {};
    }
  }
  std::ranges::stable_sort(holders, std::greater<>(),
                           [](const MethodGroup& h) { return h.tally.bytes; });
  std::vector<Finding> findings;
  bool only_jvm = true;
  for (const auto& [site, tally] : holders) {
    if (tally.bytes == 0) break;
    if (findings.empty() || tally.bytes >= total.bytes / 10 ||
        (only_jvm && !site->jvm_purpose && tally.bytes >= total.bytes / 50)) {
      findings.push_back({NameOf(*site), site->jvm_purpose, tally, site->hint});
      only_jvm &= site->jvm_purpose.has_value();
    }
  }
  return findings;
}

}  // namespace heldmem::reports

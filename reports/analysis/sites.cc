#include "reports/analysis/sites.h"

#include <algorithm>
#include <functional>
#include <map>
#include <unordered_map>

#include "reports/analysis/site_labeller.h"

namespace heldmem::reports {
namespace {

constexpr double kCommonShare = 0.9;
constexpr size_t kMaxBranches = 3;

// A sample or two may stand for a few small blocks. One that is so large that
// it could not have been missed stands for itself.
bool IsEnoughForHint(const Tally& tally, uint64_t samples) {
  return samples >= 3 ||
         tally.observed_bytes >= tally.bytes - tally.bytes / 100;
}

// A trace of a site, and the labels of its callers.
struct SiteTrace {
  const Trace* trace;
  size_t site;  // Its position in the trace.
  std::vector<StringId> callers;
};

struct CallerGroup {
  uint64_t bytes = 0;
  std::vector<const SiteTrace*> members;
};

// Groups `members` by their caller at `depth`, largest first.
std::vector<CallerGroup> Fork(const std::vector<const SiteTrace*>& members,
                              size_t depth) {
  std::unordered_map<StringId, size_t> positions;
  std::vector<CallerGroup> groups;
  for (const SiteTrace* member : members) {
    if (depth >= member->callers.size()) continue;
    const auto [entry, added] =
        positions.try_emplace(member->callers[depth], groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].bytes += member->trace->tally.bytes;
    groups[entry->second].members.push_back(member);
  }
  std::ranges::stable_sort(groups, std::greater<>(), &CallerGroup::bytes);
  return groups;
}

class SiteFinder {
 public:
  SiteFinder(const Profile& profile, const JvmPurposes& purposes)
      : profile_(profile), purposes_(purposes) {}

  Sites Find(size_t top) {
    std::vector<Candidate> candidates = GroupTraces();
    std::ranges::stable_sort(candidates, std::greater<>(),
                             [](const Candidate& c) { return c.tally.Rank(); });
    Sites sites;
    sites.of_trace.resize(profile_.traces.size());
    uint32_t rank = 0;
    for (Candidate& candidate : candidates) {
      for (const uint32_t trace : candidate.traces) {
        sites.of_trace[trace] = rank;
      }
      ++rank;
      if (sites.top.size() < top) {
        sites.top.push_back(Describe(candidate));
      } else {
        ++sites.other_count;
        sites.others += candidate.tally;
      }
    }
    return sites;
  }

 private:
  struct Candidate {
    SiteLabels labels;
    std::optional<JvmPurpose> jvm_purpose;
    Tally tally;
    std::vector<SiteTrace> members;  // Largest first; only those with a site.
    uint64_t samples = 0;
    std::vector<uint32_t> traces = {};
  };

  std::vector<Candidate> GroupTraces() {
    std::map<SiteLabels, size_t> positions;
    std::vector<Candidate> candidates;
    for (size_t i = 0; i < profile_.traces.size(); ++i) {
      const Trace& trace = profile_.traces[i];
      SiteLabels labels;
      std::optional<size_t> site;
      if (purposes_[i]) {
        labels.name = labels_.Intern(NamesOf(*purposes_[i]).label);
      } else if (trace.frames.empty()) {
        labels.name = labels_.Intern("[no stack]");
      } else {
        site = labeller_.SitePosition(trace.frames);
        labels = labeller_.LabelSite(trace.frames, *site);
      }
      const auto [entry, added] =
          positions.try_emplace(labels, candidates.size());
      if (added) candidates.push_back({labels, purposes_[i], {}, {}});
      Candidate& candidate = candidates[entry->second];
      candidate.tally += trace.tally;
      candidate.traces.push_back(i);
      for (const Cohort& cohort : trace.stack->cohorts) {
        candidate.samples += cohort.samples;
      }
      if (site) candidate.members.push_back({&trace, *site, {}});
    }
    return candidates;
  }

  // Follows `group` outwards from `depth`, and leaves its ways on in `forks`.
  CallPath Follow(const CallerGroup& group, size_t depth,
                  std::vector<CallerGroup>& forks) {
    CallPath path;
    path.bytes = group.bytes;
    forks = Fork(group.members, depth);
    while (!forks.empty() &&
           static_cast<double>(forks[0].bytes) >=
               kCommonShare * static_cast<double>(path.bytes)) {
      path.callers.emplace_back(labels_[forks[0].members[0]->callers[depth]]);
      forks = Fork(forks[0].members, ++depth);
    }
    path.forks = forks.size();
    return path;
  }

  std::string_view MarkerOf(const Candidate& candidate) {
    std::string_view marker;
    uint64_t marked_bytes = 0;
    for (const SiteTrace& member : candidate.members) {
      const std::vector<uint32_t>& frames = member.trace->frames;
      if (frames.size() < 2 ||
          profile_.frames[frames.back()].role != FrameRole::kMarker) {
        continue;
      }
      if (marker.empty()) marker = profile_.frames[frames.back()].name;
      marked_bytes += member.trace->tally.bytes;
    }
    return marked_bytes > candidate.tally.bytes / 2 ? marker : "";
  }

  Site Describe(Candidate& candidate) {
    CallerGroup all;
    all.bytes = candidate.tally.bytes;
    for (SiteTrace& member : candidate.members) {
      member.callers =
          labeller_.LabelCallers(member.trace->frames, member.site);
      all.members.push_back(&member);
    }
    Site site;
    site.callee = labels_[candidate.labels.callee];
    site.name = labels_[candidate.labels.name];
    site.file = labels_[candidate.labels.file];
    site.line = candidate.labels.line;
    site.jvm_purpose = candidate.jvm_purpose;
    site.tally = candidate.tally;
    site.marker = MarkerOf(candidate);
    if (site.jvm_purpose) {
      site.hint = HintFor(*site.jvm_purpose);
    } else if (!candidate.members.empty()) {
      const SiteTrace& largest = candidate.members.front();
      const std::vector<uint32_t>& stack = largest.trace->frames;
      site.is_method = IsMethod(profile_.frames[stack[largest.site]].role);
      site.native_callee =
          labels_[labeller_.LabelNativeCallee(stack, largest.site)];
      site.hint = HintFor(profile_, stack, largest.site);
    }
    if (!IsEnoughForHint(candidate.tally, candidate.samples)) site.hint = {};
    std::vector<CallerGroup> forks;
    site.path = Follow(all, 0, forks);
    for (size_t i = 0; i < std::min(forks.size(), kMaxBranches); ++i) {
      std::vector<CallerGroup> further;
      site.branches.push_back(
          Follow(forks[i], site.path.callers.size(), further));
    }
    return site;
  }

  const Profile& profile_;
  const JvmPurposes& purposes_;
  StringTable labels_;
  SiteLabeller labeller_{profile_, labels_};
};

}  // namespace

void Sites::KeepLargest(size_t count) {
  for (; top.size() > count; top.pop_back()) {
    ++other_count;
    others += top.back().tally;
  }
}

Sites FindSites(const Profile& profile, const JvmPurposes& purposes,
                size_t top) {
  return SiteFinder(profile, purposes).Find(top);
}

}  // namespace heldmem::reports

#include "reports/analysis/sites.h"

#include <algorithm>
#include <functional>
#include <map>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "reports/analysis/frame_role.h"
#include "reports/symbols/cxx_name.h"
#include "reports/util/file.h"

namespace heldmem::reports {
namespace {

constexpr double kCommonShare = 0.9;
constexpr size_t kMaxBranches = 3;
constexpr size_t kMaxCallers = 24;  // More than any terminal has room for.

// A trace of a site, and the labels of its callers.
struct Member {
  const Trace* trace;
  size_t first_caller;
  std::vector<StringId> callers;
};

struct Group {
  uint64_t bytes = 0;
  std::vector<const Member*> members;
};

// Groups `members` by their caller at `depth`, largest first.
std::vector<Group> Fork(const std::vector<const Member*>& members,
                        size_t depth) {
  std::unordered_map<StringId, size_t> positions;
  std::vector<Group> groups;
  for (const Member* member : members) {
    if (depth >= member->callers.size()) continue;
    const auto [entry, added] =
        positions.try_emplace(member->callers[depth], groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].bytes += member->trace->tally.bytes;
    groups[entry->second].members.push_back(member);
  }
  std::ranges::stable_sort(groups, std::greater<>(), &Group::bytes);
  return groups;
}

class SiteFinder {
 public:
  explicit SiteFinder(const Profile& profile)
      : profile_(profile), facts_(profile.frames.size()) {}

  Sites Find(size_t top) {
    std::vector<Candidate> candidates = GroupTraces();
    std::ranges::stable_sort(candidates, std::greater<>(),
                             [](const Candidate& c) { return c.tally.bytes; });
    Sites sites;
    for (Candidate& candidate : candidates) {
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
  struct Facts {
    bool known = false;
    FrameRole role = FrameRole::kCaller;
    StringId label = StringTable::kEmpty;
    // Stands for a run of stripped frames, whose offsets would only distract.
    StringId module_label = StringTable::kEmpty;
  };

  struct Candidate {
    StringId callee = StringTable::kEmpty;
    StringId name = StringTable::kEmpty;
    std::string_view file;
    uint32_t line = 0;
    Tally tally;
    std::vector<Member> members;
  };

  const Facts& FactsOf(uint32_t id) {
    Facts& facts = facts_[id];
    if (facts.known) return facts;
    const Frame& frame = profile_.frames[id];
    facts = {true, RoleOf(frame), labels_.Intern(ShortName(frame.name))};
    if (facts.role == FrameRole::kStripped) {
      facts.module_label = labels_.Intern(
          std::string("[").append(BaseName(frame.module)).append("]"));
    }
    return facts;
  }

  // `frames` without the marker and the start-up code at their outer end.
  std::span<const uint32_t> WithoutStartUp(std::span<const uint32_t> frames) {
    while (frames.size() > 1) {
      const FrameRole role = FactsOf(frames.back()).role;
      const std::string_view module =
          BaseName(profile_.frames[frames.back()].module);
      const bool in_runtime =
          module.starts_with("libc.so") || module.starts_with("libc-") ||
          module.starts_with("libpthread") || module.starts_with("libstdc++");
      // A stripped program's _start.
      const bool calls_start_up =
          FactsOf(frames[frames.size() - 2]).role == FrameRole::kStartUp;
      if (role != FrameRole::kMarker && role != FrameRole::kStartUp &&
          !(role == FrameRole::kStripped && (in_runtime || calls_start_up))) {
        break;
      }
      frames = frames.first(frames.size() - 1);
    }
    return frames;
  }

  // The position of the first frame that identifies a caller, or failing that
  // of the one that says most.
  size_t SitePosition(std::span<const uint32_t> frames) {
    for (const FrameRole wanted : {FrameRole::kCaller, FrameRole::kStripped}) {
      for (size_t i = 0; i < frames.size(); ++i) {
        if (FactsOf(frames[i]).role == wanted) return i;
      }
    }
    return frames.size() - 1;
  }

  // One name for all the `frames` inside a site: the outermost, which is what
  // the site's author wrote, or where a run of stripped frames allocated.
  StringId CalleeOf(std::span<const uint32_t> frames) {
    StringId callee = StringTable::kEmpty;
    StringId run = StringTable::kEmpty;
    for (const uint32_t frame : frames) {
      const Facts& facts = FactsOf(frame);
      const bool continues_run =
          facts.role == FrameRole::kStripped && facts.module_label == run;
      if (facts.role != FrameRole::kOperatorNew && !continues_run) {
        callee = facts.label;
      }
      run = facts.module_label;
    }
    return callee;
  }

  std::vector<Candidate> GroupTraces() {
    using Key = std::tuple<StringId, StringId, const void*, uint32_t>;
    std::map<Key, size_t> positions;
    std::vector<Candidate> candidates;
    for (const Trace& trace : profile_.traces) {
      Candidate site;
      size_t position = 0;
      if (trace.frames.empty()) {
        site.name = labels_.Intern("[no stack]");
      } else {
        const auto frames = WithoutStartUp(trace.frames);
        position = SitePosition(frames);
        site.callee = CalleeOf(frames.first(position));
        site.name = FactsOf(frames[position]).label;
        site.file = profile_.frames[frames[position]].file;
        site.line = profile_.frames[frames[position]].line;
      }
      const auto [entry, added] = positions.try_emplace(
          {site.callee, site.name, site.file.data(), site.line},
          candidates.size());
      if (added) candidates.push_back(std::move(site));
      candidates[entry->second].tally += trace.tally;
      candidates[entry->second].members.push_back({&trace, position + 1, {}});
    }
    return candidates;
  }

  void LabelCallers(Member& member) {
    const auto frames = WithoutStartUp(member.trace->frames);
    if (frames.empty()) return;
    const Facts& site = FactsOf(frames[member.first_caller - 1]);
    // Where nothing has a name, offsets are all that tells callers apart.
    const bool keep_offsets = site.role == FrameRole::kStripped;
    StringId previous = site.label;
    for (const uint32_t frame : frames.subspan(member.first_caller)) {
      const Facts& facts = FactsOf(frame);
      if (facts.role == FrameRole::kStandardLibrary ||
          facts.role == FrameRole::kOperatorNew) {
        continue;
      }
      const StringId label = facts.role == FrameRole::kStripped && !keep_offsets
                                 ? facts.module_label
                                 : facts.label;
      if (std::exchange(previous, label) == label) continue;
      member.callers.push_back(label);
      if (member.callers.size() == kMaxCallers) return;
    }
  }

  // Follows `group` outwards from `depth`, and leaves its ways on in `forks`.
  CallPath Follow(const Group& group, size_t depth, std::vector<Group>& forks) {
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
    for (const Member& member : candidate.members) {
      const std::vector<uint32_t>& frames = member.trace->frames;
      if (frames.size() < 2 ||
          FactsOf(frames.back()).role != FrameRole::kMarker) {
        continue;
      }
      if (marker.empty()) marker = profile_.frames[frames.back()].name;
      marked_bytes += member.trace->tally.bytes;
    }
    return marked_bytes > candidate.tally.bytes / 2 ? marker : "";
  }

  Site Describe(Candidate& candidate) {
    Group all;
    all.bytes = candidate.tally.bytes;
    for (Member& member : candidate.members) {
      LabelCallers(member);
      all.members.push_back(&member);
    }
    std::vector<Group> forks;
    Site site = {.callee = std::string(labels_[candidate.callee]),
                 .name = std::string(labels_[candidate.name]),
                 .file = candidate.file,
                 .line = candidate.line,
                 .tally = candidate.tally,
                 .path = Follow(all, 0, forks),
                 .branches = {},
                 .marker = MarkerOf(candidate)};
    for (size_t i = 0; i < std::min(forks.size(), kMaxBranches); ++i) {
      std::vector<Group> further;
      site.branches.push_back(
          Follow(forks[i], site.path.callers.size(), further));
    }
    return site;
  }

  const Profile& profile_;
  std::vector<Facts> facts_;  // By frame, filled when first needed.
  StringTable labels_;
};

}  // namespace

Sites FindSites(const Profile& profile, size_t top) {
  return SiteFinder(profile).Find(top);
}

}  // namespace heldmem::reports

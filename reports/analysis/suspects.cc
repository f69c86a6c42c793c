#include "reports/analysis/suspects.h"

#include <algorithm>
#include <functional>
#include <map>
#include <tuple>

#include "reports/analysis/series.h"
#include "reports/analysis/site_labeller.h"
#include "util/lists.h"
#include "util/numbers.h"

namespace heldmem::reports {
namespace {

// A JVM's own memory grows for minutes as it warms up.
constexpr uint64_t kLeastJvmGain = 48 * kMiB;

Survivors SurvivorsOf(const Profile& profile,
                      std::span<const uint32_t> traces) {
  Survivors survivors;
  for (const uint32_t trace : traces) {
    survivors.Add(*profile.traces[trace].stack);
  }
  return survivors;
}

// Some traces of one holder that grow together.
struct GrowingTraces {
  std::vector<uint32_t> traces;
  Growth growth;
  StringId caller = StringTable::kEmpty;  // What sets them apart from the rest.
};

// A function may allocate for several callers, of which only some leak. So this
// follows the callers outwards for as long as that tells more.
class CallerSearch {
 public:
  CallerSearch(const Profile& profile, const GrowthSearch& search)
      : profile_(profile), search_(search), callers_(profile.traces.size()) {}

  std::optional<GrowingTraces> Search(const Holder& holder) {
    if (holder.jvm_purpose) return Judge(holder.traces, search_);
    for (const uint32_t trace : holder.traces) {
      const std::vector<uint32_t>& frames = profile_.traces[trace].frames;
      if (!frames.empty()) {
        callers_[trace] =
            labeller_.LabelCallers(frames, labeller_.SitePosition(frames));
      }
    }
    return Search(holder.traces, 0, search_);
  }

  std::string_view Label(StringId id) const { return labels_[id]; }

  const Frame* SiteOf(const Trace& trace) const {
    return trace.frames.empty()
               ? nullptr
               : &profile_.frames[trace.frames[labeller_.SitePosition(
                     trace.frames)]];
  }

  Hint HintOf(const Trace& trace) const {
    return trace.frames.empty() ? Hint()
                                : HintFor(profile_, trace.frames,
                                          labeller_.SitePosition(trace.frames));
  }

 private:
  using Traces = std::vector<uint32_t>;

  uint64_t BytesOf(const Traces& traces) const {
    uint64_t bytes = 0;
    for (const uint32_t trace : traces) {
      bytes += profile_.traces[trace].tally.bytes;
    }
    return bytes;
  }

  std::optional<GrowingTraces> Judge(const Traces& traces,
                                     const GrowthSearch& search) const {
    const std::optional<Growth> growth =
        FindGrowth(SurvivorsOf(profile_, traces), search);
    if (!growth || growth->gained() < Real(search.least_gain)) {
      return std::nullopt;
    }
    return GrowingTraces{traces, *growth};
  }

  // Groups by the first caller from `depth` on at which the traces differ, and
  // moves `depth` past it. Empty if they never do.
  std::map<StringId, Traces> Fork(const Traces& traces, size_t& depth) {
    while (true) {
      std::map<StringId, Traces> groups;
      for (const uint32_t trace : traces) {
        const std::vector<StringId>& callers = callers_[trace];
        groups[depth < callers.size() ? callers[depth] : StringTable::kEmpty]
            .push_back(trace);
      }
      ++depth;
      if (groups.size() > 1) return groups;
      if (groups.contains(StringTable::kEmpty)) return {};
    }
  }

  // The depth is bounded by that of LabelCallers.
  std::optional<GrowingTraces> Search(const Traces& traces, size_t depth,
                                      GrowthSearch search) {
    std::optional<GrowingTraces> whole = Judge(traces, search);
    if (whole &&
        whole->growth.gained() > 0.75 * static_cast<double>(BytesOf(traces))) {
      return whole;
    }
    // Among many parts of something steady, one may seem to grow by chance.
    if (!whole) search.least_samples = 3 * search_.least_samples;

    std::vector<GrowingTraces> parts;
    Traces rest;
    for (const auto& [caller, group] : Fork(traces, depth)) {
      std::optional<GrowingTraces> part = BytesOf(group) < search.least_gain
                                              ? std::nullopt
                                              : Search(group, depth, search);
      if (!part) {
        rest.insert(rest.end(), group.begin(), group.end());
        continue;
      }
      if (part->caller == StringTable::kEmpty) part->caller = caller;
      parts.push_back(std::move(*part));
    }
    if (parts.empty()) return whole;
    // Callers that are each too small to judge may grow together.
    if (std::optional<GrowingTraces> others = Judge(rest, search)) {
      parts.push_back(std::move(*others));
    }

    GrowingTraces joined = Join(parts);
    if (BytesOf(joined.traces) > BytesOf(traces) / 4 * 3) {
      joined.caller = StringTable::kEmpty;
    }
    return joined;
  }

  static GrowingTraces Join(std::vector<GrowingTraces>& parts) {
    std::ranges::sort(parts, std::greater<>(), [](const GrowingTraces& part) {
      return part.growth.gained();
    });
    GrowingTraces joined = parts.front();
    for (const GrowingTraces& part : std::span(parts).subspan(1)) {
      joined.traces.insert(joined.traces.end(), part.traces.begin(),
                           part.traces.end());
      joined.growth.bytes_per_milli += part.growth.bytes_per_milli;
      joined.caller = StringTable::kEmpty;
    }
    return joined;
  }

  const Profile& profile_;
  const GrowthSearch search_;
  StringTable labels_;
  SiteLabeller labeller_{profile_, labels_};
  std::vector<std::vector<StringId>> callers_;  // By trace.
};

// A series knows only whole holders, so it has no say on a part of one.
void ConsultSeries(const Holder& holder,
                   const std::vector<SnapshotSummary>& series,
                   std::optional<GrowingTraces>& found) {
  if (found && found->traces.size() < holder.traces.size()) return;
  const auto levels = Map(series, [&](const SnapshotSummary& summary) {
    return SeriesPoint{summary.uptime_millis, summary.HeldBy(holder.name)};
  });
  const std::optional<Growth> growth =
      Reconsider(found ? std::optional(found->growth) : std::nullopt, levels);
  found = growth ? std::optional(GrowingTraces{holder.traces, *growth})
                 : std::nullopt;
}

template <typename Key>
Key KeyOfMost(const std::map<Key, double>& sums) {
  const auto most = std::ranges::max_element(
      sums, {}, [](const auto& each) { return each.second; });
  return most == sums.end() ? Key() : most->first;
}

Suspect Describe(const Profile& profile, const Holder& holder,
                 const GrowingTraces& found, const CallerSearch& search) {
  Suspect suspect;
  suspect.name = holder.name;
  if (found.caller != StringTable::kEmpty) {
    suspect.name.append(" < ").append(search.Label(found.caller));
  }
  suspect.jvm_purpose = holder.jvm_purpose;
  suspect.growth = found.growth;
  suspect.survivors = SurvivorsOf(profile, found.traces);
  for (const uint32_t trace : found.traces) {
    suspect.held += profile.traces[trace].tally;
    suspect.stack_count += !profile.traces[trace].tally.empty();
  }
  // Not simply the largest, which may be a table that the same function filled.
  const auto gain = [&](uint32_t trace) {
    return std::pair(SurvivorsOf(profile, {&trace, 1})
                         .NetGainWithin(found.growth.observed_millis / 4 * 3),
                     profile.traces[trace].tally.bytes);
  };
  const Trace& largest =
      profile.traces[std::ranges::max(found.traces, {}, gain)];
  suspect.stack = largest.stack;
  std::map<std::pair<std::string_view, uint32_t>, double> by_line;
  std::map<BlockKind, double> by_kind;
  double all = 0, reused = 0;
  for (const uint32_t id : found.traces) {
    const Trace& trace = profile.traces[id];
    // Where nothing is gained, what is held decides.
    const double bytes = gain(id).first + Real(trace.tally.bytes) / 1024;
    if (const Frame* site =
            holder.jvm_purpose ? nullptr : search.SiteOf(trace)) {
      by_line[{site->file, site->line}] += bytes;
    }
    const BlockKind kind = trace.stack->block_kind;
    by_kind[IsPythonObject(kind) ? BlockKind::kPythonObject : kind] += bytes;
    all += bytes;
    if (kind == BlockKind::kReusedPythonObject) reused += bytes;
  }
  std::tie(suspect.file, suspect.line) = KeyOfMost(by_line);
  suspect.block_kind = KeyOfMost(by_kind);
  suspect.reused_share = all > 0 ? reused / all : 0;
  for (const uint32_t frame : largest.frames) {
    suspect.frames.emplace_back(profile.frames[frame].name);
  }
  suspect.hint = holder.jvm_purpose ? HintFor(*holder.jvm_purpose)
                                    : search.HintOf(largest);
  return suspect;
}

double LeastGainOf(const Holder& holder, const GrowthSearch& search) {
  return Real(holder.jvm_purpose ? kLeastJvmGain : search.least_gain);
}

Suspect DescribeWhole(const Holders& holders, const Holder& holder,
                      const Growth& growth) {
  return Describe(holders.profile, holder, {holder.traces, growth},
                  CallerSearch(holders.profile, {}));
}

// The innermost function that most of the new bytes came through.
std::optional<Suspect> BlameCaller(const Holders& holders,
                                   const Growth& growth) {
  const Profile& profile = holders.profile;
  StringTable labels;
  SiteLabeller labeller(profile, labels);
  struct Caller {
    double gained = 0;
    size_t depth = 0;
    std::vector<uint32_t> traces;
  };
  std::map<StringId, Caller> callers;
  double all = 0;
  for (uint32_t i = 0; i < profile.traces.size(); ++i) {
    const std::vector<uint32_t>& frames = profile.traces[i].frames;
    const double gained =
        SurvivorsOf(profile, {&i, 1}).NetGainWithin(growth.observed_millis);
    if (gained == 0 || frames.empty()) continue;
    all += gained;
    size_t depth = 0;
    for (const StringId label :
         labeller.LabelCallers(frames, labeller.SitePosition(frames))) {
      Caller& caller = callers[label];
      if (!caller.traces.empty() && caller.traces.back() == i) continue;
      caller.gained += gained;
      caller.depth = std::max(caller.depth, ++depth);
      caller.traces.push_back(i);
    }
  }
  std::erase_if(callers, [&](const auto& each) {
    return each.second.gained < 0.75 * all;
  });
  if (callers.empty()) return std::nullopt;
  const auto& [label, caller] = *std::ranges::min_element(
      callers, {}, [](const auto& each) { return each.second.depth; });
  Suspect suspect = DescribeWhole(
      holders, {std::string(labels[label]), std::nullopt, {}, caller.traces},
      growth);
  // Its line would be one of its callees'.
  suspect.file.clear();
  suspect.line = 0;
  return suspect;
}

}  // namespace

std::vector<Suspect> FindSuspects(const Holders& holders,
                                  const GrowthSearch& search,
                                  const std::vector<SnapshotSummary>& series) {
  CallerSearch callers(holders.profile, search);
  std::vector<Suspect> suspects;
  for (const Holder& holder : holders.all) {
    if (holder.held.bytes < search.least_gain) break;
    std::optional<GrowingTraces> found = callers.Search(holder);
    ConsultSeries(holder, series, found);
    if (found && found->growth.gained() >= LeastGainOf(holder, search)) {
      suspects.push_back(Describe(holders.profile, holder, *found, callers));
    }
  }
  std::ranges::stable_sort(suspects, std::greater<>(), [](const Suspect& s) {
    // Reused objects say little of who keeps them.
    return s.growth.gained() * (1 - s.reused_share * 7 / 8) *
           (1 << static_cast<int>(s.growth.confidence));
  });
  bool has_keeper = false;
  for (Suspect& suspect : suspects) {
    if (has_keeper && suspect.GainsOnlyReusedObjects()) {
      suspect.growth.confidence = Confidence::kLow;
    }
    has_keeper |= suspect.block_kind == BlockKind::kPythonObject;
  }
  return suspects;
}

std::optional<Suspect> Blame(const Holders& holders, const Growth& growth,
                             bool in_place) {
  struct Most {
    double bytes = 0;
    const Holder* holder = nullptr;
  } gained, made;
  double all_gained = 0;
  for (const Holder& holder : holders.all) {
    if (holder.held.empty()) break;
    Survivors survivors = SurvivorsOf(holders.profile, holder.traces);
    const double net = survivors.NetGainWithin(growth.observed_millis);
    all_gained += net;
    if (net > gained.bytes) gained = {net, &holder};
    survivors.freed_byte_millis = 0;
    const double young = survivors.NetGainWithin(growth.observed_millis);
    if (young > made.bytes) made = {young, &holder};
  }
  const auto is_enough = [&](double bytes) {
    return bytes > growth.gained() / 3;
  };
  if (is_enough(gained.bytes)) {
    return DescribeWhole(holders, *gained.holder, growth);
  }
  if (is_enough(all_gained)) return BlameCaller(holders, growth);
  if (is_enough(made.bytes)) {
    return DescribeWhole(holders, *made.holder, growth);
  }
  const auto is_large = [&](const Holder& holder) {
    return is_enough(Real(holder.held.bytes));
  };
  if (!in_place || std::ranges::count_if(holders.all, is_large) != 1) {
    return std::nullopt;
  }
  return DescribeWhole(holders, holders.all.front(), growth);
}

Suspect Describe(const Holders& holders, const Holder& holder) {
  return DescribeWhole(holders, holder, {});
}

std::optional<Pause> FindPause(const Holders& holders,
                               const GrowthSearch& search) {
  std::optional<Pause> pause;
  for (const Holder& holder : holders.all) {
    const double most = pause ? pause->suspect.growth.gained() : 0;
    if (Real(holder.held.bytes) < std::max(most, Real(search.least_gain))) {
      break;
    }
    const std::optional<PastGrowth> past =
        FindPastGrowth(SurvivorsOf(holders.profile, holder.traces), search);
    if (past &&
        past->growth.gained() >= std::max(most, LeastGainOf(holder, search))) {
      pause = {DescribeWhole(holders, holder, past->growth),
               past->quiet_millis};
    }
  }
  return pause;
}

uint64_t NetGainWithin(const Holders& holders, uint64_t millis) {
  double bytes = 0;
  for (const Holder& holder : holders.all) {
    if (holder.held.empty()) break;
    bytes += SurvivorsOf(holders.profile, holder.traces).NetGainWithin(millis);
  }
  return static_cast<uint64_t>(std::min(bytes, 0x1p62));
}

}  // namespace heldmem::reports

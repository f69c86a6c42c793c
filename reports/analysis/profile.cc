#include "reports/analysis/profile.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "reports/analysis/authorship.h"
#include "reports/analysis/wrappers.h"

namespace heldmem::reports {
namespace {

size_t Mix(size_t hash, size_t value) {
  hash = (hash ^ value) * 0x9E3779B97F4A7C15;
  return hash ^ hash >> 32;
}

// Strings are interned, so frames compare and hash by where their text is.
struct SameFrame {
  size_t operator()(const Frame& frame) const {
    const std::hash<const void*> hash;
    return Mix(Mix(hash(frame.name.data()), hash(frame.file.data())),
               frame.line);
  }
  bool operator()(const Frame& a, const Frame& b) const {
    return a.name.data() == b.name.data() &&
           a.module.data() == b.module.data() &&
           a.file.data() == b.file.data() && a.line == b.line &&
           a.kind == b.kind && a.inlined == b.inlined &&
           a.passes_on == b.passes_on;
  }
};
using FrameIds = std::unordered_map<Frame, uint32_t, SameFrame, SameFrame>;

// Compares traces by what their frames stand for.
struct SameTrace {
  size_t operator()(const Trace* trace) const {
    size_t hash = 0;
    for (const uint32_t frame : trace->frames) hash = Mix(hash, ids[frame]);
    return hash;
  }
  bool operator()(const Trace* a, const Trace* b) const {
    return std::ranges::equal(
        a->frames, b->frames,
        [&](uint32_t x, uint32_t y) { return ids[x] == ids[y]; });
  }

  const uint32_t* ids;
};

struct RankedStack {
  decltype(Tally().Rank()) rank;
  const Stack* stack;
};

// Largest first.
std::vector<RankedStack> RankStacks(const Snapshot& snapshot,
                                    Tally Stack::* figures, EmptyStacks empty) {
  std::vector<RankedStack> ranked;
  for (const Stack& stack : snapshot.stacks) {
    const Tally& tally = stack.*figures;
    if (!tally.empty() || empty == EmptyStacks::kKeep) {
      ranked.push_back({tally.Rank(), &stack});
    }
  }
  std::ranges::stable_sort(ranked, std::greater<>(), &RankedStack::rank);
  return ranked;
}

}  // namespace

Profile BuildProfile(const Snapshot& snapshot, Tally Stack::* figures,
                     EmptyStacks empty) {
  Profile profile;
  FrameIds frame_ids;
  const StringTable& strings = snapshot.strings;
  // The frames of each location that has been met, as a slice of `expanded`.
  std::vector<std::pair<uint32_t, uint32_t>> slices(snapshot.locations.size());
  std::vector<uint32_t> expanded;
  const std::set<CallKey> wrappers = FindWrapperCalls(snapshot);
  const auto expand = [&](const Location& location) {
    const Mapping* mapping =
        location.mapping ? &snapshot.mappings[*location.mapping] : nullptr;
    const StringId module =
        mapping != nullptr ? mapping->path : StringTable::kEmpty;
    for (const Line& line : location.lines) {
      const Frame frame = {
          .name = strings[line.name],
          .symbol = strings[line.symbol],
          .module = strings[module],
          .file = strings[line.file],
          .line = line.number,
          .kind = location.kind,
          .inlined = &line != &location.lines.back(),
          .passes_on = wrappers.contains(KeyOfCall(location, line))};
      const auto [entry, added] =
          frame_ids.try_emplace(frame, frame_ids.size());
      if (added) {
        Frame& known = profile.frames.emplace_back(frame);
        known.role = RoleOf(frame.kind, frame.name, frame.file);
        known.passes_on |= known.role == FrameRole::kWrapper;
        FindAuthor(snapshot, location, known);
      }
      expanded.push_back(entry->second);
    }
  };

  for (const Stack& stack : snapshot.stacks) profile.total += stack.*figures;
  // Sorted first, so that the frames lie in memory as they will be read.
  const auto ranked = RankStacks(snapshot, figures, empty);
  profile.traces.reserve(ranked.size());
  for (const auto& [rank, stack] : ranked) {
    Trace& trace = profile.traces.emplace_back();
    trace.tally = stack->*figures;
    trace.stack = stack;
    trace.frames.reserve(stack->locations.size());
    for (const uint32_t location : stack->locations) {
      auto& [begin, end] = slices[location];
      if (end == 0) {
        begin = expanded.size();
        expand(snapshot.locations[location]);
        end = expanded.size();
      }
      for (uint32_t i = begin; i < end; ++i) {
        trace.frames.push_back(expanded[i]);
      }
    }
  }
  return profile;
}

std::vector<MergedTrace> MergeTraces(const Profile& profile, MergeBy detail) {
  std::vector<uint32_t> ids(profile.frames.size());
  std::iota(ids.begin(), ids.end(), 0);
  if (detail == MergeBy::kName) {
    std::unordered_map<const void*, uint32_t> by_name;
    for (uint32_t& id : ids) {
      id =
          by_name.try_emplace(profile.frames[id].name.data(), id).first->second;
    }
  }
  const SameTrace same{ids.data()};
  std::unordered_map<const Trace*, size_t, SameTrace, SameTrace> positions(
      profile.traces.size(), same, same);
  std::vector<MergedTrace> merged;
  for (const Trace& trace : profile.traces) {
    const auto [entry, added] = positions.try_emplace(&trace, merged.size());
    if (added) merged.push_back({&trace.frames, {}});
    merged[entry->second].tally += trace.tally;
  }
  std::ranges::stable_sort(merged, std::greater<>(), [](const auto& trace) {
    return trace.tally.Rank();
  });
  return merged;
}

}  // namespace heldmem::reports

#include "reports/analysis/wrappers.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "reports/analysis/frame_role.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// So many wrappers may lie on top of one another.
constexpr int kMostWrapperLayers = 6;

// A place in a stack.
struct StackCursor {
  const Stack* stack;
  uint32_t location = 0;
  uint32_t line = 0;
};
using StackCursors = std::vector<StackCursor>;

// What one caller got through a call.
struct CallerUse {
  Tally made;
  uint64_t kept_bytes = 0;
  uint64_t kept_samples = 0;
  uint64_t youngest_millis = UINT64_MAX;
  uint64_t oldest_millis = 0;
  bool is_mapping = false;

  void Add(const Stack& stack) {
    made += stack.allocated;
    if (stack.allocated.objects == 0) {
      is_mapping = true;
      made += {stack.mapped.objects, stack.mapped.mapped_size, 0,
               stack.mapped.mapped_size};
    }
    kept_bytes += stack.held.bytes;
    for (const Cohort& cohort : stack.cohorts) {
      kept_samples += cohort.samples;
      youngest_millis = std::min(youngest_millis, cohort.age_millis);
      oldest_millis = std::max(oldest_millis, cohort.age_millis);
    }
  }

  // Where its mean size lies. Few samples of a mix of sizes say little.
  std::pair<double, double> SizeRange() const {
    const double mean = Ratio(made.bytes, made.objects);
    const bool is_sure =
        Real(made.bytes) * Real(made.bytes) >= 8 * made.variance;
    const double slack = is_sure ? 1.2 : 1.7;
    return {mean / slack, mean * slack};
  }

  // False also where there is too little to tell.
  bool IsPlainlyNotPilingUp(uint64_t uptime_millis) const {
    if (is_mapping || kept_bytes < made.bytes / 2) return true;
    if (kept_samples < 3 &&
        made.variance > 0.01 * Real(made.bytes) * Real(made.bytes)) {
      return false;
    }
    return oldest_millis - std::min(youngest_millis, oldest_millis) <
           std::max<uint64_t>(uptime_millis / 4, 500);
  }
};

// How many of the callers certainly differ in size from one another.
size_t CountSizes(const std::map<StringId, CallerUse>& callers) {
  std::vector<std::pair<double, double>> ranges;
  for (const auto& [name, use] : callers) {
    if (use.made.objects > 0) ranges.push_back(use.SizeRange());
  }
  std::ranges::sort(ranges, {}, &std::pair<double, double>::second);
  size_t count = 0;
  double reached = -1;
  for (const auto& [low, high] : ranges) {
    if (low <= reached) continue;
    ++count;
    reached = high;
  }
  return count;
}

bool SoundsLikeAllocator(std::string_view name) {
  name.remove_prefix(name.rfind(':') + 1);
  return ContainsAny(name, {"alloc", "Alloc", "dup", "Dup"});
}

class WrapperSearch {
 public:
  explicit WrapperSearch(const Snapshot& snapshot) : snapshot_(snapshot) {}

  std::set<CallKey> Run() && {
    StackCursors all;
    for (const Stack& stack : snapshot_.stacks) {
      if (!stack.locations.empty()) all.push_back({&stack});
    }
    Search(all, 0, /*copies=*/false);
    return std::move(wrappers_);
  }

 private:
  const Location& LocationAt(const StackCursor& at) const {
    return snapshot_.locations[at.stack->locations[at.location]];
  }
  const Line& LineAt(const StackCursor& at) const {
    return LocationAt(at).lines[at.line];
  }

  // Leaves out the stacks that end.
  StackCursors Outwards(const StackCursors& cursors) const {
    StackCursors moved;
    for (StackCursor at : cursors) {
      if (++at.line == LocationAt(at).lines.size()) {
        at = {at.stack, at.location + 1, 0};
      }
      if (at.location < at.stack->locations.size()) moved.push_back(at);
    }
    return moved;
  }

  // Only wrappers lie inside `cursors`. With `copies`, one is like strdup.
  void Search(const StackCursors& cursors, int layer, bool copies) {
    if (layer == kMostWrapperLayers) return;
    std::map<CallKey, StackCursors> by_call;
    for (const StackCursor& at : cursors) {
      by_call[KeyOfCall(LocationAt(at), LineAt(at))].push_back(at);
    }
    for (const auto& [call, group] : by_call) {
      if (group.size() < 2) continue;
      const std::string_view name = snapshot_.strings[std::get<0>(call)];
      const FrameRole role = RoleOf(LocationAt(group[0]).kind, name);
      if (role != FrameRole::kWrapper && role != FrameRole::kOperatorNew) {
        if (!PassesOn(group, layer, copies)) continue;
        wrappers_.insert(call);
      }
      Search(Outwards(group), layer + 1, copies || ContainsAny(name, {"dup"}));
    }
  }

  // `group` is at one call.
  bool PassesOn(const StackCursors& group, int layer, bool copies) const {
    const std::string_view name = snapshot_.strings[LineAt(group[0]).name];
    const FrameRole role = RoleOf(LocationAt(group[0]).kind, name);
    const bool sounds_so = SoundsLikeAllocator(name);
    // Whoever copies strings has sizes that vary, and wanted the memory.
    if ((role != FrameRole::kCaller && role != FrameRole::kStripped &&
         role != FrameRole::kWrapper) ||
        (copies && !sounds_so) || layer == kMostWrapperLayers) {
      return false;
    }
    const StackCursors outer = Outwards(group);
    std::map<StringId, CallerUse> callers;
    for (const StackCursor& at : outer) {
      callers[LineAt(at).name].Add(*at.stack);
    }
    // A wrapper's own helper has that one caller.
    if (callers.size() == 1) {
      return outer.size() > 1 &&
             std::ranges::all_of(
                 outer,
                 [&](const StackCursor& at) {
                   return KeyOfCall(LocationAt(at), LineAt(at)) ==
                          KeyOfCall(LocationAt(outer[0]), LineAt(outer[0]));
                 }) &&
             layer < 2 && PassesOn(outer, layer + 1, copies);
    }
    if (sounds_so) return CountSizes(callers) >= 2;
    // What piles up memory for every caller alike is the culprit itself.
    return CountSizes(callers) >= 3 &&
           std::ranges::any_of(callers, [&](const auto& caller) {
             return caller.second.IsPlainlyNotPilingUp(UptimeMillis(snapshot_));
           });
  }

  const Snapshot& snapshot_;
  std::set<CallKey> wrappers_;
};

}  // namespace

CallKey KeyOfCall(const Location& location, const Line& line) {
  return {line.name, line.file,
          line.number != 0 ? line.number : location.address};
}

std::set<CallKey> FindWrapperCalls(const Snapshot& snapshot) {
  return WrapperSearch(snapshot).Run();
}

}  // namespace heldmem::reports

#include "reports/analysis/makers.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "util/numbers.h"

namespace heldmem::reports {
namespace {

Stack AsBlocks(const Holding& holding, bool by_count) {
  Stack stack;
  for (const auto& [age_millis, bytes, count] : holding.cohorts) {
    const uint64_t weight = by_count ? count : bytes;
    stack.held += {.objects = count, .bytes = weight, .observed_bytes = bytes};
    stack.cohorts.push_back({age_millis, weight, std::max(count, 1U)});
  }
  // Where their making was not seen, any number may have come and gone.
  stack.freed_byte_millis =
      holding.sample ? Real(holding.ended_millis) *
                           Ratio(stack.held.bytes, stack.held.objects)
                     : 0x1p100;
  return stack;
}

bool IsMapping(ResourceKind kind) {
  return kind == ResourceKind::kAnonymousMapping ||
         kind == ResourceKind::kFileMapping ||
         kind == ResourceKind::kSharedMapping;
}

}  // namespace

Makers::Makers(const Snapshot& snapshot, const Holders& all,
               const Selection& selection) {
  for (const Holding& holding : snapshot.holdings) {
    if (std::ranges::count(selection.kinds, holding.kind) == 0) continue;
    holdings_.push_back(&holding);
    stacks_.push_back(AsBlocks(holding, selection.by_count));
  }
  if (holdings_.empty()) return;

  Profile profile = {.frames = all.profile.frames, .traces = {}, .total = {}};
  for (const Stack& stack : stacks_) {
    Trace& trace = profile.traces.emplace_back();
    if (const std::optional<uint32_t> sample = HoldingOf(&stack).sample) {
      trace.frames = all.profile.traces[all.trace_of_stack[*sample]].frames;
    }
    trace.tally = stack.held;
    trace.stack = &stack;
  }
  const JvmAreas areas = FindJvmAreas(profile, snapshot.process.jvm);
  std::erase_if(profile.traces, [&](const Trace& trace) {
    return IsMapping(HoldingOf(trace.stack).kind) &&
           areas[trace.stack - stacks_.data()] != selection.jvm_area;
  });
  std::ranges::stable_sort(
      profile.traces, std::greater<>(),
      [](const Trace& trace) { return trace.tally.bytes; });
  for (const Trace& trace : profile.traces) profile.total += trace.tally;
  const JvmPurposes none(profile.traces.size());
  holders_ = GroupHolders(std::move(profile), none);
}

}  // namespace heldmem::reports

#include "reports/analysis/holders.h"

#include <algorithm>
#include <functional>
#include <unordered_map>
#include <utility>

#include "reports/analysis/site_labeller.h"

namespace heldmem::reports {

Holders GroupHolders(Profile traces, const JvmPurposes& purposes) {
  Holders holders;
  holders.profile = std::move(traces);
  const Profile& profile = holders.profile;

  StringTable labels;
  SiteLabeller labeller(profile, labels);
  std::unordered_map<StringId, size_t> positions;
  for (uint32_t i = 0; i < profile.traces.size(); ++i) {
    const Trace& trace = profile.traces[i];
    const StringId name = purposes[i]
                              ? labels.Intern(NamesOf(*purposes[i]).label)
                              : labeller.LabelHolder(trace.frames);
    const auto [entry, added] = positions.try_emplace(name, holders.all.size());
    if (added) {
      holders.all.push_back({std::string(labels[name]), purposes[i], {}, {}});
    }
    Holder& holder = holders.all[entry->second];
    holder.held += trace.tally;
    holder.traces.push_back(i);
  }
  std::ranges::stable_sort(holders.all, std::greater<>(),
                           [](const Holder& h) { return h.held.bytes; });
  return holders;
}

Holders GroupHolders(const Snapshot& snapshot) {
  Profile profile = BuildProfile(snapshot, &Stack::held, EmptyStacks::kKeep);
  const JvmPurposes purposes = FindJvmPurposes(profile, snapshot.process.jvm);
  Holders holders = GroupHolders(std::move(profile), purposes);
  holders.of_stack.resize(snapshot.stacks.size());
  holders.trace_of_stack.resize(snapshot.stacks.size());
  for (uint32_t i = 0; i < holders.all.size(); ++i) {
    for (const uint32_t trace : holders.all[i].traces) {
      const size_t stack =
          holders.profile.traces[trace].stack - snapshot.stacks.data();
      holders.of_stack[stack] = i;
      holders.trace_of_stack[stack] = trace;
    }
  }
  return holders;
}

}  // namespace heldmem::reports

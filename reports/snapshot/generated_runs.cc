#include "reports/snapshot/generated_runs.h"

#include <algorithm>
#include <vector>

#include "schema/format.h"

namespace heldmem::reports {

void CollapseGeneratedRuns(Snapshot& snapshot) {
  std::vector<bool> unnamed;
  unnamed.reserve(snapshot.locations.size());
  for (const Location& location : snapshot.locations) {
    unnamed.push_back(location.kind == FrameKind::kGenerated &&
                      snapshot.strings[location.lines.front().name] ==
                          kGeneratedCodeName);
  }
  for (Stack& stack : snapshot.stacks) {
    const auto rest = std::ranges::unique(
        stack.locations,
        [&](uint32_t a, uint32_t b) { return unnamed[a] && unnamed[b]; });
    stack.locations.erase(rest.begin(), rest.end());
  }
}

}  // namespace heldmem::reports

// Finds that blocks from malloc keep piling up.

#include <algorithm>
#include <string>

#include "reports/findings/finders.h"
#include "reports/findings/jvm_words.h"
#include "reports/findings/leakers.h"

namespace heldmem::reports {

std::optional<Finding> FindMallocLeak(const Facts& facts) {
  const std::optional<Suspect> leaker = FindLeaker(facts, Cause::kMalloc);
  if (!leaker) return std::nullopt;
  Finding finding = Leak(facts, Cause::kMalloc, *leaker);
  if (leaker->stack == nullptr) {
    finding.evidence = "That is spread over many callers of malloc.";
  }
  if (leaker->hint.kind == kDirectBufferHint &&
      JvmCountersOf(facts.snapshot) != nullptr) {
    finding.evidence = "These direct buffers have outlived collections.";
    if (LacksWholeCollection(facts.snapshot,
                             leaker->growth.observed_millis / 2)) {
      finding.evidence.append(" ").append(kMayBeOldGarbage);
    }
    finding.next_step =
        "A heap dump (`jcmd PID GC.heap_dump FILE`) shows what keeps them. "
        "-XX:MaxDirectMemorySize bounds them.";
  }
  if (finding.next_step.empty()) {
    finding.next_step =
        "Find what should free these blocks, or bound whatever collects them. "
        "No allocator will help.";
  }
  return finding;
}

}  // namespace heldmem::reports

// Finds that a pool's blocks pile up or, where those are not seen, its chunks.
// A chunk serves all callers, so its stack says nothing of who keeps the
// pieces.

#include <algorithm>
#include <string>

#include "reports/findings/finders.h"
#include "reports/findings/leakers.h"

namespace heldmem::reports {

std::optional<Finding> FindPoolLeak(const Facts& facts) {
  const std::optional<Suspect> leaker = FindLeaker(facts, Cause::kPool);
  if (!leaker) return std::nullopt;
  Finding finding = Leak(facts, Cause::kPool, *leaker);
  if (leaker->block_kind == BlockKind::kPoolBlock) {
    finding.evidence =
        Sentences({finding.evidence, "The blocks are a pool's."});
    if (finding.next_step.empty()) {
      finding.next_step =
          "Find what should give them back, or release their pool.";
    }
    return finding;
  }
  finding.frames.clear();
  finding.file.clear();
  finding.line = 0;
  finding.evidence =
      "The pool grows. A stack that gets it a new chunk only happened to need "
      "one, and is not the culprit.";
  finding.next_step =
      "Look for a missing ByteBuf.release(): with "
      "-Dio.netty.leakDetection.level=paranoid, Netty logs who last touched "
      "each "
      "buffer that was lost.";
  return finding;
}

}  // namespace heldmem::reports

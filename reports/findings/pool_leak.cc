// Finds that a pool keeps getting chunks. They serve all its callers, so the
// stack that got one says nothing of who keeps the pieces.

#include <algorithm>
#include <string>

#include "reports/findings/finders.h"
#include "reports/findings/leakers.h"

namespace heldmem::reports {

std::optional<Finding> FindPoolLeak(const Facts& facts) {
  const std::optional<Suspect> leaker = FindLeaker(facts, Cause::kPool);
  if (!leaker) return std::nullopt;
  Finding finding = Leak(facts, Cause::kPool, *leaker);
  finding.frames.clear();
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

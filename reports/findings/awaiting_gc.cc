// Finds direct buffers that pile up while no collection runs. Only one can free
// them, and they do not fill the heap that would bring it.

#include <algorithm>
#include <bit>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/leakers.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Room for the other direct buffers, and for some garbage.
uint64_t DirectBoundFor(const Facts& facts, uint64_t garbage) {
  const uint64_t all = facts.budget ? facts.budget->direct_buffers : 0;
  const uint64_t spare =
      std::clamp(facts.limit ? facts.limit->bytes / 8 : 64 * kMiB, 8 * kMiB,
                 std::max(garbage / 2, 8 * kMiB));
  return std::bit_floor(spare) + 2 * (all - std::min(all, garbage));
}

}  // namespace

std::optional<Finding> FindAwaitingGc(const Facts& facts) {
  std::optional<Suspect> maker = FindLeaker(facts, Cause::kAwaitingGc);
  if (!maker && facts.pause) {
    Suspect paused = facts.pause->suspect;
    paused.growth.observed_millis += facts.pause->quiet_millis;
    if (CauseOf(facts, paused) == Cause::kAwaitingGc) {
      maker = paused;
      maker->growth.bytes_per_milli = 0;
    }
  }
  if (!maker) return std::nullopt;
  const Snapshot& snapshot = facts.snapshot;
  const Estimate held = EstimateIn(snapshot, View::kHeld, maker->held);
  Finding finding = {
      .kind = VerdictKind::kRetention,
      .cause = Cause::kAwaitingGc,
      .text = fmt::format(
          "Awaiting a collection: {} has made {} of direct buffers, which may "
          "be garbage.",
          maker->name, SizeWithMargin(held)),
      .evidence =
          "No collection has run since they were allocated, and only one frees "
          "them.",
      .next_step = fmt::format(
          "To find out, run `jcmd PID GC.run` and report again: what stays is "
          "a "
          "leak. With -XX:MaxDirectMemorySize={}m, the JVM collects when they "
          "reach that size.",
          DirectBoundFor(facts, held.bytes) / kMiB),
      .bytes = held.bytes,
      .confidence = maker->growth.confidence,
      .bytes_per_milli = maker->growth.bytes_per_milli};
  NameAfter(*maker, finding);
  return finding;
}

}  // namespace heldmem::reports

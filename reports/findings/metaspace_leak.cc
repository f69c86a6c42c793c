// Finds that a JVM's metaspace keeps growing.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {

std::optional<Finding> FindMetaspaceLeak(const Facts& facts) {
  if (facts.jvm[JvmArea::kMetaspace] == 0) return std::nullopt;
  // A large application loads this much as it starts.
  constexpr double kLeastGain = 96 * kMiB;
  const std::optional<Pile> pile =
      FindPile(facts, {.selection = {.kinds = {ResourceKind::kAnonymousMapping},
                                     .jvm_area = JvmArea::kMetaspace},
                       .least_gain = kLeastGain,
                       .total = facts.memory});
  if (!pile) return std::nullopt;
  Finding finding = Leak(facts, Cause::kMetaspace, *pile, /*by_count=*/false,
                         fmt::format("{} holds {} of the JVM's metaspace",
                                     MakerOf(*pile), FormatSize(pile->bytes)));
  finding.next_step =
      "Look for class loaders that pile up, with `jcmd PID "
      "VM.classloader_stats`.";
  return finding;
}

}  // namespace heldmem::reports

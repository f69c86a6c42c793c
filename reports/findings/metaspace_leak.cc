// Finds that a JVM's metaspace keeps growing.

#include <algorithm>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/finders.h"
#include "reports/findings/jvm_words.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// A large application loads this much as it starts, but with few loaders.
bool MayBeStartUp(const Growth& growth, double classes, double loaders) {
  constexpr double kMostBytes = 96 * kMiB, kMostLoaders = 200;
  constexpr uint64_t kMostMillis = 15 * 60'000;
  return growth.gained() < kMostBytes && growth.observed_millis < kMostMillis &&
         loaders < std::max(kMostLoaders, classes / 10);
}

}  // namespace

std::optional<Finding> FindMetaspaceLeak(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (facts.jvm.total == 0) return std::nullopt;
  const std::optional<Pile> pile =
      FindPile(facts, {.selection = {.kinds = {ResourceKind::kAnonymousMapping},
                                     .jvm_area = JvmArea::kMetaspace},
                       .least_gain = Real(facts.least_bytes()),
                       .total = facts.memory});
  if (!pile) return std::nullopt;
  const uint64_t millis = pile->growth.observed_millis;
  const Series classes = JvmSeriesOf(snapshot, &JvmCounters::classes);
  const Series loaders = JvmSeriesOf(snapshot, &JvmCounters::loaders);
  if (MayBeStartUp(pile->growth, GainWithin(classes, millis),
                   GainWithin(loaders, millis))) {
    return std::nullopt;
  }
  Finding finding = Leak(facts, Cause::kMetaspace, *pile, /*by_count=*/false,
                         fmt::format("{} holds {} of the JVM's metaspace",
                                     MakerOf(*pile), FormatSize(pile->bytes)));
  if (!classes.empty() && !loaders.empty()) {
    const auto gain = [&](const Series& series) {
      return FormatCountRate(std::max(GainWithin(series, millis), 0.0) /
                             Real(millis));
    };
    finding.evidence = fmt::format(
        "The JVM has {} (+{}) in {} (+{}).",
        FormatCount(classes.back().held.bytes, "class"), gain(classes),
        FormatCount(loaders.back().held.bytes, "loader"), gain(loaders));
  }
  if (LacksWholeCollection(snapshot, millis)) {
    finding.evidence =
        Sentences({finding.evidence, std::string(kMayBeOldGarbage)});
  }
  finding.next_step = kLookForLoaders;
  return finding;
}

}  // namespace heldmem::reports

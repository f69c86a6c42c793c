// Finds that blocks from malloc keep piling up.

#include <algorithm>
#include <cmath>
#include <string>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/findings/finders.h"
#include "reports/findings/piles.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// As for one holder of the JVM's: it grows for minutes as it warms up.
constexpr double kLeastJvmRise = 48 * kMiB;

// The exact total's growth, as far as the samples put it down to malloc.
std::optional<Growth> MallocRise(const Facts& facts) {
  if (!facts.rise) return std::nullopt;
  Growth rise = *facts.rise;
  const double sampled = GainWithin(facts.held, rise.observed_millis);
  const double others = Real(
      NetGainWithin(facts.mappings_and_stacks.holders(), rise.observed_millis));
  if (sampled < rise.gained() / 3) return std::nullopt;
  // Unless something else grows too, the difference is the samples' chance.
  const double chance =
      3 * std::sqrt(rise.gained() * Real(facts.snapshot.sampling.interval));
  if (others > rise.gained() / 10 || sampled < rise.gained() - chance) {
    rise.bytes_per_milli *= std::min(1.0, sampled / rise.gained());
  }
  return rise;
}

// Whether a suspect's growth is all of `rise`, but for chance.
bool AccountsFor(const Facts& facts, const Growth& suspect,
                 const Growth& rise) {
  const double samples = Ratio(static_cast<uint64_t>(suspect.gained()),
                               facts.snapshot.sampling.interval);
  return facts.suspects.size() == 1 && samples > 0 &&
         std::abs(suspect.bytes_per_milli / rise.bytes_per_milli - 1) <
             3 / std::sqrt(samples);
}

std::optional<Suspect> Leaker(const Facts& facts) {
  const std::optional<Growth> rise = MallocRise(facts);
  if (!facts.suspects.empty()) {
    Suspect first = facts.suspects.front();
    if (rise && first.held.variance > 0 &&
        AccountsFor(facts, first.growth, *rise)) {
      first.growth.bytes_per_milli = rise->bytes_per_milli;
    }
    // One of many that grow alike is not the culprit.
    const bool is_minor = rise && facts.suspects.size() > 2 &&
                          first.growth.gained() < rise->gained() / 5;
    if (first.growth.gained() >= facts.least_leak() && !is_minor) return first;
  }
  const bool in_jvm = facts.snapshot.process.jvm != Jvm::kNoJvm;
  if (!rise || rise->gained() < (in_jvm ? kLeastJvmRise : facts.least_leak())) {
    return std::nullopt;
  }
  if (std::optional<Suspect> blamed = Blame(facts.holders, *rise)) {
    return blamed;
  }
  Suspect all;
  all.held = facts.holders.profile.total;
  all.growth = *rise;
  return all;
}

}  // namespace

std::optional<Finding> FindMallocLeak(const Facts& facts) {
  const std::optional<Suspect> leaker = Leaker(facts);
  if (!leaker) return std::nullopt;
  const Snapshot& snapshot = facts.snapshot;
  const bool is_spread = leaker->stack == nullptr;
  const Estimate held = EstimateIn(snapshot, View::kHeld, leaker->held);
  Finding finding =
      Leak(facts, Cause::kMalloc, leaker->growth,
           fmt::format("{} holds {} and has gained {}",
                       is_spread ? "the program" : SubjectOf(*leaker),
                       SizeWithMargin(held),
                       FormatRate(leaker->growth.bytes_per_milli)));
  finding.bytes = held.bytes;
  NameAfter(*leaker, finding);
  if (is_spread) {
    finding.evidence = "That is spread over many callers of malloc.";
  }
  finding.next_step = leaker->hint.text.empty()
                          ? "Find what should free these blocks, or bound "
                            "whatever collects them. No allocator will help."
                          : leaker->hint.text;
  return finding;
}

}  // namespace heldmem::reports

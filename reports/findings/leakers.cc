#include "reports/findings/leakers.h"

#include <algorithm>
#include <cmath>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/timeline.h"
#include "reports/findings/piles.h"
#include "util/file.h"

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

// Whether hardly any of what it has gained has lived through a collection.
bool IsYoungerThanLastCollection(const Facts& facts, const Suspect& suspect) {
  const JvmCounters* counters = JvmCountersOf(facts.snapshot);
  if (counters == nullptr) return false;
  if (!counters->last_collection_millis) return true;
  const uint64_t uptime = UptimeMillis(facts.snapshot);
  const uint64_t since =
      uptime - std::min(uptime, *counters->last_collection_millis);
  // Ages are rounded. Older blocks than the growth are a table of the caller's.
  const uint64_t from = since + since / 25;
  const uint64_t to = std::max(suspect.growth.observed_millis, from);
  double outlived = 0;
  for (const Cohort& cohort : suspect.survivors.cohorts) {
    if (cohort.age_millis > from && cohort.age_millis <= to) {
      outlived += Real(cohort.bytes);
    }
  }
  return outlived < std::min(suspect.growth.gained() / 10,
                             suspect.growth.bytes_per_milli * Real(since));
}

}  // namespace

Cause CauseOf(const Facts& facts, const Suspect& suspect) {
  if (suspect.jvm_purpose == JvmPurpose::kCompiler) return Cause::kJvmCompiler;
  if (suspect.hint.kind == kPoolHint ||
      suspect.block_kind == BlockKind::kPoolBlock) {
    return Cause::kPool;
  }
  if (suspect.block_kind == BlockKind::kPythonObject) {
    return Cause::kPythonObjects;
  }
  return suspect.hint.kind == kDirectBufferHint &&
                 IsYoungerThanLastCollection(facts, suspect)
             ? Cause::kAwaitingGc
             : Cause::kMalloc;
}

std::optional<Suspect> FindLeaker(const Facts& facts, Cause cause) {
  const auto has_cause = [&](const Suspect& suspect) {
    return CauseOf(facts, suspect) == cause;
  };
  const std::optional<Growth> rise = MallocRise(facts);
  if (const auto found = std::ranges::find_if(facts.suspects, has_cause);
      found != facts.suspects.end()) {
    Suspect first = *found;
    if (rise && first.held.variance > 0 &&
        AccountsFor(facts, first.growth, *rise)) {
      first.growth.bytes_per_milli = rise->bytes_per_milli;
    }
    // One of many that grow alike is not the culprit.
    const bool is_minor =
        rise && std::ranges::count_if(facts.suspects, has_cause) > 2 &&
        first.growth.gained() < rise->gained() / 5;
    if (first.growth.gained() >= facts.least_leak() && !is_minor) return first;
  }
  if (!rise) return std::nullopt;
  double gained = rise->gained();
  for (const Suspect& suspect : facts.suspects) {
    if (!has_cause(suspect)) gained -= suspect.growth.gained();
  }
  const bool in_jvm = facts.snapshot.process.jvm != Jvm::kNoJvm;
  if (gained < (in_jvm ? kLeastJvmRise : facts.least_leak())) {
    return std::nullopt;
  }
  Suspect all;
  all.held = facts.holders.profile.total;
  all.growth = *rise;
  for (const BlockKind kind :
       {BlockKind::kPoolBlock, BlockKind::kPythonObject}) {
    if (facts.GainOfBlocks(kind, rise->observed_millis) > rise->gained() / 2) {
      all.block_kind = kind;
    }
  }
  const Suspect blamed = Blame(facts.holders, *rise).value_or(all);
  return has_cause(blamed) ? std::optional(blamed) : std::nullopt;
}

Finding Leak(const Facts& facts, Cause cause, const Suspect& leaker) {
  const Estimate held = EstimateIn(facts.snapshot, View::kHeld, leaker.held);
  const bool may_replace = facts.Replaced() > leaker.growth.gained() / 4;
  Growth growth = leaker.growth;
  if (may_replace) growth.confidence = Confidence::kLow;
  Finding finding = Leak(
      facts, cause, growth,
      fmt::format("{} holds {} and has gained {}",
                  leaker.stack == nullptr ? "the program" : SubjectOf(leaker),
                  SizeWithMargin(held),
                  FormatRate(leaker.growth.bytes_per_milli)));
  finding.bytes = held.bytes;
  finding.next_step = leaker.hint.text;
  NameAfter(leaker, finding);
  if (leaker.line != 0 && leaker.file.ends_with(".py")) {
    finding.evidence = fmt::format("Most is allocated at {}:{}.",
                                   BaseName(leaker.file), leaker.line);
  }
  if (may_replace) {
    finding.evidence =
        "Memory grows, but some new blocks only replace older ones, so the "
        "function is not certain.";
  }
  return finding;
}

}  // namespace heldmem::reports

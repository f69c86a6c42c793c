#include "reports/findings/facts.h"

#include <algorithm>
#include <cmath>

#include "reports/analysis/exact_total.h"
#include "reports/analysis/timeline.h"
#include "util/lists.h"

namespace heldmem::reports {
namespace {

// A folder's snapshots stand in for a timeline that they do not have.
Series MemoryOver(const Snapshot& snapshot, const History& history) {
  Series series = SeriesOf(snapshot, OwnMemory);
  if (!snapshot.timeline.empty()) return series;
  for (const SnapshotSummary& summary : history.series) {
    if (const std::optional<Ledger>& ledger = summary.ledger) {
      series.push_back(
          {summary.uptime_millis, {.bytes = ledger->total - ledger->files}});
    }
  }
  return series;
}

Series HeldOver(const Snapshot& snapshot, const History& history) {
  if (!snapshot.timeline.empty()) {
    return SeriesOf(snapshot, &TimelinePoint::held);
  }
  return Map(history.series, [](const SnapshotSummary& summary) {
    return SeriesPoint{summary.uptime_millis, summary.held};
  });
}

// How far sampled `bytes` exceed what the exact total has gained, beyond
// chance.
double Unconfirmed(const Facts& facts, double bytes, uint64_t millis) {
  if (!facts.snapshot.process.is_attached) return 0;
  const double chance = 3 * std::sqrt(std::max(0.0, bytes) *
                                      Real(facts.snapshot.sampling.interval));
  return std::max(
      0.0,
      bytes - chance - 1.25 * std::max(0.0, GainWithin(facts.memory, millis)));
}

// Samples never outvote an exact total. Blocks can pile up in memory that was
// resident already, but then the total of all samples rises.
std::vector<Suspect> SuspectsThatStand(const Facts& facts,
                                       const History& history) {
  std::vector<Suspect> suspects =
      FindSuspects(facts.holders, facts.search, history.series);
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Growth& growth = suspect.growth;
    // After attaching, whatever replaces older blocks seems to grow.
    return Unconfirmed(facts, growth.gained(), growth.observed_millis) > 0 ||
           (Refutes(facts.memory, growth) && Refutes(facts.held, growth));
  });
  return suspects;
}

std::optional<Pause> LargestPause(const Facts& facts) {
  std::optional<Pause> largest;
  double least = Real(facts.least_bytes());
  for (const Holders* holders :
       {&facts.holders, &facts.mappings_and_stacks.holders()}) {
    std::optional<Pause> pause = FindPause(*holders, facts.search);
    if (pause && pause->suspect.growth.gained() >= least &&
        !pause->suspect.GainsOnlyReusedObjects() && facts.Replaced() == 0) {
      least = pause->suspect.growth.gained();
      largest = std::move(pause);
    }
  }
  return largest;
}

Unwatched FindUnwatched(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (facts.ledger() == nullptr) return {};
  const Ledger& ledger = *facts.ledger();
  Unwatched unwatched = {.mappings = ledger.mappings_without_stack};
  const Makers& makers = facts.mappings_and_stacks;
  for (const Trace& trace : makers.holders().profile.traces) {
    const std::optional<uint32_t> sample = makers.HoldingOf(trace.stack).sample;
    if (!sample) continue;
    const Tally& mapped = snapshot.stacks[*sample].mapped;
    if (mapped.bytes < mapped.mapped_size / 64 * 63) {
      unwatched.mappings += trace.tally.bytes;
    }
  }
  // Without a timeline there are no holdings either.
  if (snapshot.timeline.empty()) {
    unwatched.mappings = ledger.mappings - facts.jvm.total + ledger.stacks;
  }

  Tally held;
  for (const Stack& stack : snapshot.stacks) held += HeldFromMalloc(stack);
  for (const Trace& trace : facts.pool_memory.holders().profile.traces) {
    if (facts.pool_memory.HoldingOf(trace.stack).kind !=
        ResourceKind::kPoolChunk) {
      continue;
    }
    held += {
        .bytes = trace.tally.bytes,
        .variance = Real(trace.tally.bytes) * Real(snapshot.sampling.interval)};
  }
  const double in_use = Real(ledger.malloc_in_use);
  const double slack = 3 * std::sqrt(held.variance) + Real(held.bytes) / 64;
  constexpr double kHeaderBytes = 32;
  const double unseen =
      in_use - Real(held.bytes) - kHeaderBytes * Real(held.objects) - slack;
  unwatched.blocks = Real(held.bytes) > in_use + slack
                         ? ledger.malloc_in_use
                         : static_cast<uint64_t>(std::max(0.0, unseen));
  return unwatched;
}

}  // namespace

Facts::Facts(const Snapshot& of, const History& history)
    : snapshot(of),
      instances(history.instances),
      jvm(MeasureJvmMemory(of)),
      limit(LimitOf(of)),
      search(SearchFor(of)),
      holders(GroupHolders(of)),
      scanned(GroupScanned(of, holders)),
      budget(BudgetOf(of, holders, jvm)),
      mappings_and_stacks(
          of, holders,
          {{ResourceKind::kAnonymousMapping, ResourceKind::kSharedMapping,
            ResourceKind::kLiveThread, ResourceKind::kUnjoinedThread,
            ResourceKind::kGoMapping}}),
      python_arenas(of, holders, {{ResourceKind::kPythonArena}}),
      pool_memory(of, holders,
                  {{ResourceKind::kPoolChunk, ResourceKind::kPoolMapping}}),
      memory(MemoryOver(of, history)),
      rise(FindRise(memory, search)),
      held(HeldOver(of, history)),
      suspects(SuspectsThatStand(*this, history)),
      pause(LargestPause(*this)),
      unwatched(FindUnwatched(*this)) {}

uint64_t Facts::least_bytes() const {
  return kLeastFinding * std::max(snapshot.process.instances, 1U);
}

double Facts::least_leak() const {
  return Real(
      std::clamp(SizeToGrowAgainst(snapshot) / 20, 2 * kMiB, least_bytes()));
}

bool Facts::IsNearLimit() const { return limit && limit->IsNear(); }

bool Facts::OwnsContainer() const {
  const std::optional<Cgroup>& cgroup = snapshot.cgroup;
  return ledger() != nullptr && cgroup && (cgroup->limit || cgroup->high) &&
         cgroup->anonymous <
             4 * (ledger()->total + GainDuringSnapshot(snapshot)) +
                 2 * kLeastFinding;
}

bool Facts::FillsContainer(uint64_t part) const {
  return OwnsContainer() && limit &&
         part >= std::max({kLeastFinding,
                           snapshot.cgroup.value_or(Cgroup()).usage / 2,
                           limit->bytes / 8});
}

std::optional<Growth> Facts::ContainerRise(const Series& series) const {
  const std::optional<Growth> growth = FindRise(series, search);
  if (!growth || !limit) return std::nullopt;
  const uint64_t least =
      std::max(kLeastFinding / 2, limit->bytes / (OwnsContainer() ? 200 : 10));
  return growth->gained() >= Real(least) ? growth : std::nullopt;
}

double Facts::Replaced() const {
  const uint64_t millis = UptimeMillis(snapshot);
  return Unconfirmed(*this, GainWithin(held, millis), millis);
}

double Facts::GainOfBlocks(BlockKind kind, uint64_t millis) const {
  if (!snapshot.sampling.goes_beyond_malloc) return 0;
  double gain = 0;
  for (const Stack& stack : snapshot.stacks) {
    if (stack.block_kind != kind &&
        !(IsPythonObject(kind) && IsPythonObject(stack.block_kind))) {
      continue;
    }
    Survivors survivors;
    survivors.Add(stack);
    gain += survivors.NetGainWithin(millis);
  }
  return gain;
}

double Facts::UnexplainedGain(uint64_t millis) const {
  const auto beyond_blocks = [&](const Makers& makers, BlockKind kind) {
    return std::max(0.0, Real(NetGainWithin(makers.holders(), millis)) -
                             GainOfBlocks(kind, millis));
  };
  const auto gain_of = [&](auto figure) {
    return std::max(0.0, GainWithin(SeriesOf(snapshot, figure), millis));
  };
  return GainWithin(memory, millis) - std::max(0.0, GainWithin(held, millis)) -
         Real(NetGainWithin(mappings_and_stacks.holders(), millis)) -
         beyond_blocks(python_arenas, BlockKind::kPythonObject) -
         beyond_blocks(pool_memory, BlockKind::kPoolBlock) -
         std::min(gain_of(&TimelinePoint::shared),
                  gain_of(&TimelinePoint::shared_files));
}

std::optional<Growth> Facts::UnexplainedRise() const {
  if (!rise) return std::nullopt;
  const double gain =
      std::min(UnexplainedGain(rise->observed_millis), rise->gained());
  if (gain < std::max({rise->gained() / 3, least_leak(), Real(4 * kMiB)})) {
    return std::nullopt;
  }
  return Growth{gain / Real(rise->observed_millis), rise->observed_millis,
                rise->confidence};
}

}  // namespace heldmem::reports

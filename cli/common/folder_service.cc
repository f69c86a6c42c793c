#include "cli/common/folder_service.h"

#include <algorithm>
#include <set>
#include <utility>

#include "reports/analysis/holders.h"
#include "reports/snapshot/merger.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "util/error.h"
#include "util/numbers.h"

namespace heldmem::cli {
namespace {

using reports::Reason;
using reports::Snapshot;

constexpr size_t kMostProcesses = 600, kMostTrendFiles = 600, kTrendPoints = 30;

// A process, by its last snapshot.
struct Life {
  const reports::Series* series;
  std::string path;
  Snapshot last;

  const reports::ProcessInfo& process() const { return last.process; }
  uint64_t start() const { return process().start_millis; }
  uint64_t seen() const { return TimeMillis(last); }
  Reason reason() const {
    return ReasonOf(process()).value_or(Reason::kRequest);
  }

  // Until when it may have run without writing again.
  uint64_t end() const {
    constexpr uint64_t kSilenceMillis = 60'000;
    if (reason() == Reason::kExit) return seen();
    if (reason() != Reason::kPeriodic) return seen() + kSilenceMillis;
    return seen() +
           UptimeMillis(last) / std::max(process().sequence, 1U) * 5 / 4;
  }
  bool RunsAt(uint64_t time) const { return start() <= time && time <= end(); }
  uint64_t unshared() const {
    return last.ledger.value_or(reports::Ledger()).unshared.value_or(0);
  }
};

std::optional<Snapshot> ReadQuietly(const std::string& path) {
  try {
    return reports::ReadSnapshot(path);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Oldest first.
std::vector<Life> ReadLives(const std::vector<reports::Series>& all) {
  std::vector<Life> lives;
  for (const reports::Series& series : all) {
    if (lives.size() == kMostProcesses) break;
    for (const std::string& path : series.paths) {
      std::optional<Snapshot> snapshot = ReadQuietly(path);
      if (!snapshot) continue;
      if (!IsSum(snapshot->process) && series.pid != 0) {
        lives.push_back({&series, path, *std::move(snapshot)});
      }
      break;
    }
  }
  std::ranges::stable_sort(lives, {}, &Life::start);
  return lives;
}

// `older` started no later than `younger`.
bool AreKin(const Life& older, const Life& younger) {
  const reports::ProcessInfo &a = older.process(), &b = younger.process();
  if (a.family_start_millis == 0) return false;
  if (a.family_start_millis == b.family_start_millis &&
      a.program == b.program && younger.start() > b.family_start_millis) {
    return true;
  }
  if (!older.RunsAt(younger.start()) && older.reason() != Reason::kLimit) {
    return false;
  }
  // A shell writes nothing before a kill, but its children near the same limit.
  return a.pid == b.parent_pid ||
         (older.reason() == Reason::kLimit &&
          younger.reason() == Reason::kLimit && a.pid != b.pid &&
          a.parent_pid == b.parent_pid && a.parent_pid != 0 &&
          older.seen() >= younger.start());
}

std::vector<Life*> KinOf(std::vector<Life>& lives, const std::string& anchor) {
  std::vector<Life*> kin;
  for (Life& life : lives) {
    if (anchor.empty() || life.path == anchor) kin.push_back(&life);
  }
  for (size_t i = 0; i < kin.size() && kin.size() < lives.size(); ++i) {
    for (Life& other : lives) {
      const auto [older, younger] = std::minmax({kin[i], &other});
      if (std::ranges::count(kin, &other) == 0 && AreKin(*older, *younger)) {
        kin.push_back(&other);
      }
    }
  }
  std::ranges::sort(kin);
  return kin;
}

// The last that anything was seen. But processes end one by one, so after an
// exit it is the time at which those that were running were largest.
uint64_t MomentOf(const std::vector<Life*>& kin) {
  const Life& last = *std::ranges::max(kin, {}, &Life::seen);
  if (last.reason() != Reason::kExit) return last.seen();
  const auto size_at = [&](const Life* ending) {
    uint64_t bytes = 0;
    for (const Life* life : kin) {
      if (life->RunsAt(ending->seen())) bytes += life->unshared() + 1;
    }
    return std::pair(bytes, ending->seen());
  };
  return std::ranges::max(kin, {}, size_at)->seen();
}

// One process says more alone than beside its launcher or its brief helpers.
bool IsServiceAt(uint64_t moment, std::vector<Life*> kin) {
  std::erase_if(kin, [&](const Life* life) { return !life->RunsAt(moment); });
  const Life& largest = *std::ranges::max(kin, {}, [](const Life* life) {
    return ResidentBytes(life->last).value_or(0);
  });
  return std::ranges::any_of(kin, [&](const Life* life) {
    return life != &largest &&
           (life->process().family_start_millis ==
                largest.process().family_start_millis ||
            life->unshared() >= std::max(4 * kMiB, largest.unshared() / 10));
  });
}

// One process at one time.
struct Reading {
  uint64_t time = 0;
  uint64_t unshared = 0;
  uint64_t shared = 0;
  std::vector<std::pair<uint32_t, reports::Tally>>
      own_held;  // By merged stack.
};

Reading ReadingOf(const Snapshot& snapshot, reports::Merger& merger) {
  const uint64_t resident = ResidentBytes(snapshot).value_or(0);
  const uint64_t unshared = std::min(
      resident,
      snapshot.ledger.value_or(reports::Ledger()).unshared.value_or(resident));
  Reading reading = {TimeMillis(snapshot), unshared, resident - unshared, {}};
  const std::vector<uint32_t> ids = merger.Intern(snapshot);
  for (size_t i = 0; i < ids.size(); ++i) {
    const reports::Stack& stack = snapshot.stacks[i];
    const uint64_t own = stack.held.bytes - InheritedOf(stack).bytes;
    if (own == 0) continue;
    reading.own_held.emplace_back(
        ids[i], stack.held.Scaled(Ratio(own, stack.held.bytes)));
  }
  return reading;
}

// The sum of each process's latest snapshot at even times up to `until`.
std::vector<reports::SnapshotSummary> TrendOf(
    const std::vector<const Life*>& lives, uint64_t until,
    const reports::DebugSearch& search, const reports::Naming& naming) {
  reports::Merger merger;
  std::vector<std::vector<Reading>> readings;  // Newest first.
  uint64_t first = until;
  for (const Life* life : lives) {
    const std::vector<std::string>& paths = life->series->paths;
    const size_t count = std::min(
        {paths.size(), kTrendPoints, kMostTrendFiles / lives.size() + 1});
    std::vector<Reading>& own = readings.emplace_back();
    for (size_t i = 0; i < count; ++i) {
      const size_t index =
          i * (paths.size() - 1) / std::max<size_t>(count - 1, 1);
      if (const std::optional<Snapshot> snapshot = ReadQuietly(paths[index])) {
        own.push_back(ReadingOf(*snapshot, merger));
        first = std::min(first, own.back().time);
      }
    }
  }
  // Snapshots that were all asked for together make no trend.
  if (std::ranges::none_of(readings,
                           [](const auto& own) { return own.size() > 1; })) {
    return {};
  }
  Symbolize(merger.merged(), search);
  merger.merged().naming = naming;
  const reports::Holders holders = GroupHolders(merger.merged());
  std::vector<reports::SnapshotSummary> trend(kTrendPoints);
  for (size_t point = 0; point < kTrendPoints; ++point) {
    reports::SnapshotSummary& sum = trend[point];
    sum.uptime_millis = (until - first) * point / (kTrendPoints - 1);
    sum.time_millis = first + sum.uptime_millis;
    sum.process.program = lives.front()->process().program;
    uint64_t unshared = 0, shared = 0;
    for (size_t i = 0; i < lives.size(); ++i) {
      const auto reading = std::ranges::find_if(
          readings[i],
          [&](const Reading& each) { return each.time <= sum.time_millis; });
      if (reading == readings[i].end() || !lives[i]->RunsAt(sum.time_millis)) {
        continue;
      }
      unshared += reading->unshared;
      shared = std::max(shared, reading->shared);
      for (const auto& [stack, held] : reading->own_held) {
        sum.held += held;
        sum.holders[holders.all[holders.of_stack[stack]].name] += held;
      }
    }
    sum.resident = unshared + shared;
  }
  return trend;
}

}  // namespace

std::optional<Source> LoadFolderService(const std::vector<reports::Series>& all,
                                        const std::string& anchor,
                                        const reports::DebugSearch& search,
                                        const reports::Naming& naming) {
  if (all.size() < 2) return std::nullopt;
  std::vector<Life> lives = ReadLives(all);
  const std::vector<Life*> kin = KinOf(lives, anchor);
  if (kin.size() < 2) return std::nullopt;
  const uint64_t moment = MomentOf(kin);
  if (!IsServiceAt(moment, kin)) return std::nullopt;

  std::vector<reports::Member> members;
  std::vector<Snapshot*> snapshots;
  std::set<std::string> programs;
  for (Life* life : kin) {
    using State = reports::Member::State;
    const reports::ProcessInfo& process = life->process();
    members.push_back(
        {.pid = process.pid,
         .parent_pid = process.parent_pid,
         .program = process.program,
         .state = life->RunsAt(moment) ? State::kAnswered : State::kEnded,
         .age_millis = life->RunsAt(moment) ? moment - life->start()
                                            : UptimeMillis(life->last),
         .has_reaped = true,
         .path = life->path});
    snapshots.push_back(&life->last);
    programs.insert(process.program);
  }
  std::vector<const Life*> generations;
  for (const Life& life : lives) {
    if (programs.contains(life.process().program)) generations.push_back(&life);
  }
  std::vector<reports::SnapshotSummary> trend =
      TrendOf(generations, moment, search, naming);
  Source source = JudgeSnapshots(std::move(members), snapshots,
                                 /*is_cgroup=*/false, search, naming);
  source.history.series = std::move(trend);
  return source;
}

}  // namespace heldmem::cli

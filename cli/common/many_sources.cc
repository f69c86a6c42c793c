#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "cli/common/folder_service.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "cli/common/source.h"
#include "reports/analysis/holders.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/merger.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "util/error.h"
#include "util/file.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// A longer series is read at so many evenly spaced points.
constexpr size_t kMostInSeries = 60;

// Keeps only what a series needs of a snapshot's stacks.
struct HeldStacks {
  reports::Snapshot tallies;
  std::vector<uint32_t> indexes;  // In the merged snapshot.
};

HeldStacks KeepHeld(const reports::Snapshot& snapshot,
                    reports::Merger& merger) {
  const std::vector<uint32_t> indexes = merger.Intern(snapshot);
  HeldStacks kept;
  for (size_t i = 0; i < indexes.size(); ++i) {
    if (snapshot.stacks[i].held.empty()) continue;
    kept.tallies.stacks.emplace_back().held = snapshot.stacks[i].held;
    kept.indexes.push_back(indexes[i]);
  }
  return kept;
}

std::vector<std::string> WithEveryProcess(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> expanded;
  for (const std::string& argument : arguments) {
    const std::vector<reports::Series> all = reports::FindSeries(argument);
    if (all.empty()) expanded.push_back(argument);
    for (const reports::Series& series : all) {
      expanded.push_back(series.paths.front());
    }
  }
  return expanded;
}

// Sums instances in two passes, so that no more than one file is in memory.
class InstanceSum {
 public:
  explicit InstanceSum(SourceReader& reader) : reader_(reader) {}

  void Add(const std::string& argument) {
    try {
      Source source = reader_.Read(argument);
      merger_.Add(source.snapshot);
      instances_.push_back(
          SummarizeAsRead(source.snapshot, source.path, reader_.search()));
      if (source.path.empty()) {
        instances_.back().path = argument;
        live_.emplace(argument, std::move(source.snapshot));
      }
    } catch (const Error& error) {
      // A mistyped name would make the sum wrong in silence.
      if (!RealPath(argument)) throw;
      Tell(std::string("warning: skipping ") + error.what());
    }
  }

  const std::vector<reports::SnapshotSummary>& instances() const {
    return instances_;
  }

  Source Finish() && {
    merger_.FinishSum();
    reports::Symbolize(merger_.merged(), reader_.search());
    const reports::Holders holders = reports::GroupHolders(merger_.merged());
    for (reports::SnapshotSummary& instance : instances_) {
      const auto live = live_.find(instance.path);
      const reports::Snapshot snapshot =
          live == live_.end() ? reports::ReadSnapshot(instance.path)
                              : std::move(live->second);
      reports::AddHolders(snapshot, merger_.Intern(snapshot), holders, 0.01,
                          instance);
    }
    Source sum = {std::move(merger_.merged()), ""};
    sum.history.instances = std::move(instances_);
    return sum;
  }

 private:
  SourceReader& reader_;
  reports::Merger merger_;
  std::vector<reports::SnapshotSummary> instances_;
  std::map<std::string, reports::Snapshot> live_;  // By argument.
};

Source LoadOne(const std::string& argument, SourceReader& reader) {
  const bool is_folder = IsFolder(argument);
  reader.set_quiet(true);
  Source source = reader.Read(argument);
  if (is_folder) {
    const std::vector<reports::Series> all = reports::FindSeries(argument);
    if (std::optional<Source> service = LoadFolderService(
            all, source.path, reader.search(), reader.naming())) {
      return *std::move(service);
    }
    TellChoice(source, all.size());
  } else if (source.path.empty()) {
    source.history.descendants =
        ProfiledDescendants(process::ParsePid(argument).value_or(0));
  }
  return LoadSeries(std::move(source), reader.series_paths(), reader.search());
}

// The paths of the instances that no later snapshot of their process outdates.
std::vector<std::string> LatestOf(
    const std::vector<reports::SnapshotSummary>& instances) {
  std::map<decltype(reports::KeyOf({})), uint64_t> latest;
  for (const reports::SnapshotSummary& instance : instances) {
    uint64_t& time = latest[reports::KeyOf(instance.process)];
    time = std::max(time, instance.uptime_millis);
  }
  std::vector<std::string> paths;
  for (const reports::SnapshotSummary& instance : instances) {
    if (instance.uptime_millis == latest[reports::KeyOf(instance.process)]) {
      paths.push_back(instance.path);
    }
  }
  return paths;
}

}  // namespace

Source LoadSeries(Source last, const std::vector<std::string>& paths,
                  const reports::DebugSearch& search) {
  if (paths.size() < 2) {
    reports::Symbolize(last.snapshot, search);
    return last;
  }
  reports::Merger merger;
  merger.Become(last.snapshot);
  std::vector<std::pair<reports::SnapshotSummary, HeldStacks>> summaries;
  summaries.emplace_back(SummarizeAsRead(last.snapshot, last.path, search),
                         KeepHeld(last.snapshot, merger));
  const size_t count = std::min(paths.size(), kMostInSeries);
  for (size_t i = 1; i < count; ++i) {
    const std::string& path = paths[i * (paths.size() - 1) / (count - 1)];
    const std::optional<reports::Snapshot> snapshot = ReadOrSkip(path);
    if (snapshot &&
        reports::KeyOf(snapshot->process) ==
            reports::KeyOf(last.snapshot.process) &&
        reports::UptimeMillis(*snapshot) <=
            summaries.back().first.uptime_millis) {
      summaries.emplace_back(SummarizeAsRead(*snapshot, path, search),
                             KeepHeld(*snapshot, merger));
    }
  }

  last.snapshot = std::move(merger.merged());
  reports::Symbolize(last.snapshot, search);
  if (summaries.size() < 2) return last;
  const reports::Holders holders = reports::GroupHolders(last.snapshot);
  std::ranges::reverse(summaries);
  for (auto& [summary, held] : summaries) {
    reports::AddHolders(held.tallies, held.indexes, holders, 0, summary);
    last.history.series.push_back(std::move(summary));
  }
  return last;
}

Source LoadSources(std::vector<std::string> arguments, bool every_process,
                   SourceReader& reader) {
  if (every_process) arguments = WithEveryProcess(arguments);
  std::set<std::string> seen;
  std::erase_if(arguments, [&](const std::string& argument) {
    return !seen.insert(RealPath(argument).value_or(argument)).second;
  });
  if (arguments.size() == 1) {
    return LoadOne(arguments.front(), reader);
  }

  reader.set_quiet(true);
  InstanceSum all(reader);
  for (const std::string& argument : arguments) all.Add(argument);
  std::vector<reports::SnapshotSummary> instances = all.instances();
  if (instances.empty()) throw Error("none of the snapshots can be read");
  const std::vector<std::string> latest = LatestOf(instances);
  if (latest.size() == 1) {
    std::ranges::sort(instances, std::greater<>(),
                      &reports::SnapshotSummary::uptime_millis);
    const auto paths = Map(instances, &reports::SnapshotSummary::path);
    Source last = reader.Read(paths.front());
    return LoadSeries(std::move(last), paths, reader.search());
  }
  if (latest.size() == instances.size()) return std::move(all).Finish();

  Tell("leaving out " +
       FormatCount(instances.size() - latest.size(), "earlier snapshot") +
       ", so that each process counts once");
  InstanceSum current(reader);
  for (const std::string& path : latest) current.Add(path);
  return std::move(current).Finish();
}

}  // namespace heldmem::cli

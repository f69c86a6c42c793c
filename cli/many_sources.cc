#include "cli/many_sources.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "cli/output.h"
#include "reports/analysis/holders.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/merger.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/symbolize.h"
#include "reports/util/error.h"
#include "reports/util/file.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// A longer series is read at so many evenly spaced points.
constexpr size_t kMostMoments = 60;

// Keeps only what a series needs of a snapshot's stacks.
struct HeldStacks {
  Snapshot tallies;
  std::vector<uint32_t> places;  // In the merged snapshot.
};

HeldStacks KeepHeld(const Snapshot& snapshot, Merger& merger) {
  const std::vector<uint32_t> places = merger.Intern(snapshot);
  HeldStacks kept;
  for (size_t i = 0; i < places.size(); ++i) {
    if (snapshot.stacks[i].held.empty()) continue;
    kept.tallies.stacks.emplace_back().held = snapshot.stacks[i].held;
    kept.places.push_back(places[i]);
  }
  return kept;
}

std::vector<std::string> WithEveryProcess(
    const std::vector<std::string>& arguments) {
  std::vector<std::string> expanded;
  for (const std::string& argument : arguments) {
    const std::vector<Series> all = FindSeries(argument);
    if (all.empty()) expanded.push_back(argument);
    for (const Series& series : all) expanded.push_back(series.paths.front());
  }
  return expanded;
}

// Sums instances in two passes, so that no more than one file is in memory.
class Fleet {
 public:
  explicit Fleet(SourceReader& reader) : reader_(reader) {}

  void Add(const std::string& argument) {
    try {
      Source source = reader_.Read(argument);
      merger_.Add(source.snapshot);
      instances_.push_back(Summarize(source.snapshot, source.path));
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

  const std::vector<Moment>& instances() const { return instances_; }

  Source Finish() && {
    merger_.FinishSum();
    Symbolize(merger_.merged(), reader_.search());
    const Holders holders = GroupHolders(merger_.merged());
    for (Moment& instance : instances_) {
      const auto live = live_.find(instance.path);
      const Snapshot snapshot = live == live_.end()
                                    ? ReadSnapshot(instance.path)
                                    : std::move(live->second);
      AddHolders(snapshot, merger_.Intern(snapshot), holders, 0.01, instance);
    }
    Source sum = {std::move(merger_.merged()), ""};
    sum.history.instances = std::move(instances_);
    return sum;
  }

 private:
  SourceReader& reader_;
  Merger merger_;
  std::vector<Moment> instances_;
  std::map<std::string, Snapshot> live_;  // By argument.
};

// The paths of the instances that no later snapshot of their process outdates.
std::vector<std::string> LatestOf(const std::vector<Moment>& instances) {
  std::map<decltype(KeyOf({})), uint64_t> latest;
  for (const Moment& instance : instances) {
    uint64_t& time = latest[KeyOf(instance.process)];
    time = std::max(time, instance.uptime_millis);
  }
  std::vector<std::string> paths;
  for (const Moment& instance : instances) {
    if (instance.uptime_millis == latest[KeyOf(instance.process)]) {
      paths.push_back(instance.path);
    }
  }
  return paths;
}

}  // namespace

Source LoadSeries(Source last, const std::vector<std::string>& paths,
                  const DebugSearch& search) {
  if (paths.size() < 2) {
    Symbolize(last.snapshot, search);
    return last;
  }
  Merger merger;
  merger.Become(last.snapshot);
  std::vector<std::pair<Moment, HeldStacks>> moments;
  moments.emplace_back(Summarize(last.snapshot, last.path),
                       KeepHeld(last.snapshot, merger));
  const size_t count = std::min(paths.size(), kMostMoments);
  for (size_t i = 1; i < count; ++i) {
    const std::string& path = paths[i * (paths.size() - 1) / (count - 1)];
    const std::optional<Snapshot> snapshot = ReadOrSkip(path);
    if (snapshot && KeyOf(snapshot->process) == KeyOf(last.snapshot.process) &&
        UptimeMillis(*snapshot) <= moments.back().first.uptime_millis) {
      moments.emplace_back(Summarize(*snapshot, path),
                           KeepHeld(*snapshot, merger));
    }
  }

  last.snapshot = std::move(merger.merged());
  Symbolize(last.snapshot, search);
  if (moments.size() < 2) return last;
  const Holders holders = GroupHolders(last.snapshot);
  std::ranges::reverse(moments);
  for (auto& [moment, held] : moments) {
    AddHolders(held.tallies, held.places, holders, 0, moment);
    last.history.series.push_back(std::move(moment));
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
    Source source = reader.Read(arguments.front());
    return LoadSeries(std::move(source), reader.series_paths(),
                      reader.search());
  }

  reader.set_quiet(true);
  Fleet fleet(reader);
  for (const std::string& argument : arguments) fleet.Add(argument);
  std::vector<Moment> instances = fleet.instances();
  if (instances.empty()) throw Error("none of the snapshots can be read");
  const std::vector<std::string> latest = LatestOf(instances);
  if (latest.size() == 1) {
    std::ranges::sort(instances, std::greater<>(), &Moment::uptime_millis);
    std::vector<std::string> paths(instances.size());
    std::ranges::transform(instances, paths.begin(), &Moment::path);
    Source last = reader.Read(paths.front());
    return LoadSeries(std::move(last), paths, reader.search());
  }
  if (latest.size() == instances.size()) return std::move(fleet).Finish();

  Tell("leaving out " +
       FormatCount(instances.size() - latest.size(), "earlier snapshot") +
       ", so that each process counts once");
  Fleet current(reader);
  for (const std::string& path : latest) current.Add(path);
  return std::move(current).Finish();
}

}  // namespace heldmem::reports

#include <algorithm>
#include <set>

#include "cli/common/source.h"
#include "cli/compare/runner.h"
#include "cli/compare/snapshots.h"
#include "cli/compare/variants.h"
#include "reports/snapshot/folder.h"
#include "util/error.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// Of one process, spread evenly over those that it left.
constexpr size_t kMaxSnapshotsRead = 100;

struct Instance {
  std::string folder;
  std::string program;
  Variables settings;
  Run run;
};

void ReadLast(reports::Snapshot& snapshot, const std::string& path,
              Instance& instance) {
  Run& run = instance.run;
  instance.program = snapshot.process.program;
  instance.settings = ParseVariables(snapshot.allocator.settings);
  run.figures[Figure::kFinalRss] =
      static_cast<double>(*reports::ResidentBytes(snapshot));
  run.figures[Figure::kWall] = static_cast<double>(snapshot.uptime_nanos) / 1e9;
  HeapTotals totals;
  totals.Add(snapshot);
  totals.WriteTo(run);
  ReadMainProcess(snapshot, path, 0, run);
}

std::optional<Instance> ReadInstance(const reports::Series& series) {
  Instance instance;
  std::vector<RssPoint>& points = instance.run.rss_over_time;
  const size_t step = (series.paths.size() - 1) / kMaxSnapshotsRead + 1;
  for (size_t i = 0; i < series.paths.size(); i += points.empty() ? 1 : step) {
    std::optional<reports::Snapshot> snapshot = ReadOrSkip(series.paths[i]);
    if (!snapshot || !reports::ResidentBytes(*snapshot)) continue;
    if (points.empty()) ReadLast(*snapshot, series.paths[i], instance);
    points.push_back({static_cast<double>(snapshot->uptime_nanos) / 1e9,
                      *reports::ResidentBytes(*snapshot)});
  }
  if (points.empty()) return std::nullopt;
  std::ranges::reverse(points);
  instance.run.figures[Figure::kPeakRss] =
      static_cast<double>(std::ranges::max(points, {}, &RssPoint::bytes).bytes);
  return instance;
}

// Shell scripts and other helpers write to the same folder.
std::vector<Instance> ReadFolder(const std::string& folder) {
  std::vector<Instance> instances;
  const std::vector<reports::Series> all =
      IsFolder(folder) ? reports::FindSeries(folder)
                       : std::vector<reports::Series>{{0, {folder}}};
  for (const reports::Series& series : all) {
    if (std::optional<Instance> instance = ReadInstance(series)) {
      instance->folder = folder;
      instances.push_back(std::move(*instance));
    }
  }
  if (instances.empty()) {
    throw Error(folder + ": no experiment, and no snapshot that can be read");
  }
  const std::string program =
      std::ranges::max_element(instances, {}, [](const Instance& instance) {
        return instance.run.Get(Figure::kPeakRss);
      })->program;
  std::erase_if(instances, [&program](const Instance& instance) {
    return instance.program != program;
  });
  return instances;
}

std::vector<Variant> Group(const std::vector<Instance>& instances,
                           bool by_folder) {
  std::vector<Variant> variants;
  for (const Instance& instance : instances) {
    const std::string name =
        by_folder ? instance.folder
                  : NameFor(instance.run.allocator, instance.settings);
    auto variant = std::ranges::find(variants, name, &Variant::name);
    if (variant == variants.end()) {
      variants.push_back(
          {name, instance.run.allocator, instance.settings, "", {}});
      variant = variants.end() - 1;
    }
    variant->runs.push_back(instance.run);
  }
  return variants;
}

void NoteWhatDiffers(const std::vector<Instance>& instances,
                     std::vector<std::string>& notes) {
  std::set<std::string> programs;
  std::set<double> uptimes;
  for (const Instance& instance : instances) {
    programs.insert(instance.program);
    uptimes.insert(*instance.run.Get(Figure::kWall));
  }
  if (programs.size() > 1) {
    notes.push_back("These are different programs: " +
                    Join({programs.begin(), programs.end()}, ", ") + ".");
  }
  if (*uptimes.rbegin() > 2 * *uptimes.begin() + 1) {
    notes.push_back("Uptimes range from " +
                    FormatFigure(Figure::kWall, *uptimes.begin()) + " to " +
                    FormatFigure(Figure::kWall, *uptimes.rbegin()) +
                    ", and a younger process may not have grown yet.");
  }
}

}  // namespace

Experiment ReadProduction(const std::vector<std::string>& folders) {
  std::vector<Instance> instances;
  std::set<std::string> seen;
  for (const std::string& folder : folders) {
    if (!seen.insert(RealPath(folder).value_or(folder)).second) continue;
    for (Instance& instance : ReadFolder(folder)) {
      instances.push_back(std::move(instance));
    }
  }
  Experiment experiment;
  experiment.mode = Mode::kProduction;
  experiment.command = folders;
  experiment.variants = Group(instances, false);
  if (experiment.variants.size() == 1 && seen.size() > 1) {
    experiment.variants = Group(instances, true);
    experiment.notes.emplace_back(
        "All ran with the same allocator and settings, so each folder is a "
        "row.");
  }
  experiment.notes.emplace_back(
      "Peak RSS is the highest among the snapshots, and wall time is uptime. "
      "The comparison holds only if the instances had like traffic.");
  NoteWhatDiffers(instances, experiment.notes);
  return experiment;
}

}  // namespace heldmem::cli

#include "cli/compare/runner.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <ctime>

#include "cli/common/output.h"
#include "cli/compare/answer.h"
#include "cli/compare/formats.h"
#include "cli/compare/trial.h"
#include "cli/compare/variants.h"
#include "process/launch/preload.h"
#include "process/launch/preload_check.h"
#include "process/launch/run_folder.h"
#include "util/clock.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// Without --timeout: the limit until a run has finished, and the least after.
constexpr int64_t kFirstLimitMillis = 3'600'000;
constexpr int64_t kLeastLimitMillis = 60'000;
constexpr int64_t kLimitFactor = 10;

void CheckCanRun(const std::string& command) {
  if (const std::optional<std::string> problem =
          process::FindPreloadProblem(command)) {
    throw Error(*problem + ", so its allocator cannot be compared");
  }
  if (process::UsesMusl(command)) {
    throw Error(command +
                " uses musl, and the allocators to compare need glibc");
  }
  const std::string children =
      "/proc/self/task/" + std::to_string(getpid()) + "/children";
  if (access(children.c_str(), R_OK) != 0) {
    throw SystemError("cannot follow child processes: " + children);
  }
}

// A bundled allocator that cannot load here fails its own variants, no others.
void ChoosePreloads(std::vector<Variant>& variants) {
  std::string libraries = process::InstalledLibraryFolder();
  if (!process::FitsInPreload(libraries)) {
    libraries = process::LinkLibraryFolder(libraries, process::PrivateFolder());
  }
  for (Variant& variant : variants) {
    try {
      variant.preload = PreloadFor(variant, libraries);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      Run& run = variant.runs.emplace_back();
      run.status = Status::kFailed;
      run.problem = error.what();
    }
  }
}

// One that was asked for is used as it is, unless it holds an experiment.
std::string ChooseFolder(const std::string& wanted) {
  std::string parent = wanted.empty() ? process::PrivateFolder()
                                      : process::RunFolder(wanted).path();
  const std::string saved = (parent + "/").append(kExperimentFile);
  if (!wanted.empty() && access(saved.c_str(), F_OK) != 0) return parent;
  const time_t now = time(nullptr);
  char stamp[32];
  strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime(&now));
  const std::string stem = parent + "/compare-" + stamp;
  std::string path = stem;
  for (int copy = 2; mkdir(path.c_str(), 0700) != 0; ++copy) {
    if (errno != EEXIST) throw SystemError("cannot make the folder " + path);
    path = stem + "-" + std::to_string(copy);
  }
  return path;
}

// "FOLDER/03-arena-max-2", where 3 is the run's number in the experiment.
std::string MakeRunFolder(const std::string& folder, size_t number,
                          const std::string& name) {
  constexpr size_t kLongest = 40;
  std::string path =
      folder + (number < 10 ? "/0" : "/") + std::to_string(number) + "-";
  for (const char c : name.substr(0, kLongest)) {
    path += std::isalnum(static_cast<unsigned char>(c)) ? c : '-';
  }
  if (mkdir(path.c_str(), 0700) != 0) {
    throw SystemError("cannot make the folder " + path);
  }
  return path;
}

void Save(Experiment& experiment) {
  experiment.answer = Decide(experiment);
  Output file((experiment.folder + "/").append(kExperimentFile));
  file.Write(ExperimentToJson(experiment));
  file.Finish();
}

// The program as it is turns out to link an allocator.
void RenameIfNotOnGlibc(Variant& variant, Experiment& experiment) {
  const std::string& allocator = variant.runs.back().allocator;
  if (variant.name != "glibc" || !variant.backend.empty() ||
      allocator.empty() || allocator == "glibc") {
    return;
  }
  variant.name = "own-" + allocator;
  experiment.notes.push_back("The program brings its own " + allocator +
                             ", so glibc and its settings cannot be tried.");
}

// A variant that has failed is not run again.
size_t RunsLeft(const Experiment& experiment, size_t repeats) {
  size_t left = 0;
  for (const Variant& variant : experiment.variants) {
    if (variant.Failure() == nullptr) left += repeats - variant.runs.size();
  }
  return left;
}

void RunRounds(const Workload& workload, size_t repeats,
               const Variables& environment, Experiment& experiment) {
  Progress progress(workload.IdleMillis() + workload.duration_millis);
  int64_t longest_millis = 0;
  size_t number = 0;
  for (size_t round = 0; round < repeats; ++round) {
    for (Variant& variant : experiment.variants) {
      if (variant.Failure() != nullptr) continue;
      int64_t limit = workload.timeout_millis;
      if (limit == 0) {
        limit = longest_millis == 0 ? kFirstLimitMillis
                                    : std::max(kLeastLimitMillis,
                                               kLimitFactor * longest_millis);
      }
      progress.Start(variant.name, RunsLeft(experiment, repeats) - 1);
      const int64_t start = NowMillis();
      const Run& run = variant.runs.emplace_back(RunTrial(
          {workload, variant, EnvironmentFor(variant, environment),
           MakeRunFolder(experiment.folder, ++number, variant.name), limit},
          progress));
      if (run.status == Status::kOk) {
        longest_millis = std::max(longest_millis, NowMillis() - start + 1);
      }
      progress.Finish(run, RunsLeft(experiment, repeats));
      RenameIfNotOnGlibc(variant, experiment);
      Save(experiment);
    }
  }
}

}  // namespace

int RunExperiment(const Workload& workload, size_t repeats,
                  Experiment& experiment) {
  ChoosePreloads(experiment.variants);
  CheckCanRun(workload.command[0]);
  Variables environment = OwnEnvironment();
  const std::vector<std::string> removed = RemoveTuning(environment);
  if (!removed.empty()) {
    experiment.notes.push_back("Left out of every variant's environment: " +
                               Join(removed, ", ") + ".");
  }
  experiment.mode = workload.IsServer() ? Mode::kServer : Mode::kCommand;
  experiment.command = workload.command;
  experiment.load = workload.load;
  experiment.folder = ChooseFolder(experiment.folder);

  DeferInterruptions();
  experiment.interrupted = true;  // Until the last save says otherwise.
  Save(experiment);
  try {
    RunRounds(workload, repeats, environment, experiment);
  } catch (const Interruption& interruption) {
    return interruption.signal;
  } catch (const Error&) {
    if (experiment.answer.best) {
      Tell("what finished is in " + experiment.folder);
    }
    throw;
  }
  experiment.interrupted = false;
  Save(experiment);
  return 0;
}

}  // namespace heldmem::cli

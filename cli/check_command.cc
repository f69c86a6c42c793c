#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>

#include "base/parse.h"
#include "cli/check/gate.h"
#include "cli/check/results.h"
#include "cli/commands.h"
#include "cli/common/output.h"
#include "cli/profiled_run.h"
#include "process/launch/child.h"
#include "reports/snapshot/reader.h"
#include "reports/symbols/names.h"
#include "reports/symbols/symbolize.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr int kBoundPassed = 3;

struct CheckOptions : Launch {
  Bounds bounds;
  std::vector<std::string> suppression_files, debug_folders;
  std::string json_path, junit_path;
};

// A bound is measured within about 6%, and a small one exactly.
std::string SampleFor(uint64_t lost_bound) {
  constexpr uint64_t kSamples = 1024, kFinest = 1024, kCoarsest = 512 << 10;
  const uint64_t interval = lost_bound / kSamples;
  return interval < kFinest ? "all"
                            : std::to_string(std::min(interval, kCoarsest));
}

void ChooseVariables(CheckOptions& options) {
  const std::optional<uint64_t> lost = options.bounds.lost;
  options.variables = {{"HELDMEM_AT_EXIT", lost ? "scan" : "1"}};
  if (!lost) return;
  options.variables.emplace_back("HELDMEM_SAMPLE", SampleFor(*lost));
  // Following each of its objects would be slow.
  if (Variable("HELDMEM_PYTHON").empty()) {
    options.variables.emplace_back("HELDMEM_PYTHON", "frames");
  }
}

CheckedProcess CheckFile(const std::string& path, const CheckOptions& options,
                         const Suppressions& suppressions) {
  reports::Snapshot snapshot = reports::ReadSnapshot(path);
  // Lines are slow to find, and only a failure needs them.
  reports::DemangleNames(snapshot);
  CheckedProcess checked = CheckProcess(snapshot, options.bounds, suppressions);
  if (checked.Has(Outcome::Status::kFailed)) {
    reports::Symbolize(snapshot, {options.debug_folders, ""});
    checked = CheckProcess(snapshot, options.bounds, suppressions);
  }
  checked.path = path;
  return checked;
}

CheckResults CheckRun(const EndedRun& run, const CheckOptions& options,
                      const Suppressions& suppressions) {
  CheckResults results;
  results.command_status = WIFSIGNALED(run.status) ? 128 + WTERMSIG(run.status)
                                                   : WEXITSTATUS(run.status);
  for (const LastSnapshot& last : run.found.processes) {
    results.processes.push_back(CheckFile(last.path, options, suppressions));
  }
  if (options.bounds.lost) AllowLost(*options.bounds.lost, results.processes);
  if (!run.found.errors.empty()) results.problem = "a snapshot cannot be read";
  if (results.processes.empty()) {
    results.problem =
        "no process left a snapshot, so none was profiled or reached its exit";
  }
  for (CheckedProcess& checked : results.processes) {
    if (options.folder.empty() && !checked.Has(Outcome::Status::kFailed)) {
      unlink(std::exchange(checked.path, "").c_str());
    }
  }
  return results;
}

// Without a bound, only what can be proved counts.
int StatusOf(const CheckResults& results, bool needs_proof) {
  if (results.Has(Outcome::Status::kFailed)) return kBoundPassed;
  const bool lacks_proof =
      std::ranges::any_of(results.processes, [](const CheckedProcess& checked) {
        return checked.outcomes.front().status == Outcome::Status::kUnknown;
      });
  return !results.problem.empty() || (needs_proof && lacks_proof) ? 1 : 0;
}

int RunAndCheck(CheckOptions options) {
  if (options.command.empty()) {
    throw UsageError("check needs a command, as in `heldmem check -- ./tests`");
  }
  Bounds& bounds = options.bounds;
  const bool needs_proof = bounds.lost.has_value();
  if (!bounds.lost && !bounds.growth_per_milli && !bounds.peak) bounds.lost = 0;
  ChooseVariables(options);
  Suppressions suppressions;
  for (const std::string& path : options.suppression_files) {
    suppressions.Read(path);
  }
  // Opened first, so that a bad path does not waste a long run.
  std::optional<Output> json, junit;
  if (!options.json_path.empty()) json.emplace(options.json_path);
  if (!options.junit_path.empty()) junit.emplace(options.junit_path);

  int own_status = 1;
  const int status = RunProfiled(options, [&](const EndedRun& run) {
    const CheckResults results = CheckRun(run, options, suppressions);
    const auto write = [](Output& output, const std::string& text) {
      output.Write(text);
      output.Finish();
    };
    Output errors(STDERR_FILENO);
    write(errors, ResultsAsText(results));
    if (json) write(*json, ResultsAsJson(results));
    if (junit) write(*junit, ResultsAsJunit(results));
    own_status = StatusOf(results, needs_proof);
  });
  json.reset();
  junit.reset();
  return status != 0 ? process::MirrorStatus(status) : own_status;
}

Option SizeBound(std::string names, std::string help,
                 std::optional<uint64_t>& bound) {
  return {std::move(names), "SIZE", std::move(help),
          "a size such as 0, 64K or 1.5G", [&bound](const std::string& text) {
            return (bound = ParseSize(text)).has_value();
          }};
}

}  // namespace

Command CheckCommand() {
  const auto options = std::make_shared<CheckOptions>();
  return {
      .name = "check",
      .summary = "Fail a test run that loses memory, grows or peaks too high",
      .usage = "[OPTIONS] [--] CMD [ARG...]",
      .examples =
          {"heldmem check -- ./unit_tests",
           "heldmem check --max-growth 1M/min --max-peak 2G -- ./soak_test",
           "heldmem check --suppress lsan.supp --junit leaks.xml -- make test"},
      .options =
          {
              SizeBound(
                  "--max-lost",
                  "What may be lost at exit (default without any bound: 0)",
                  options->bounds.lost),
              {"--max-growth", "RATE", "How fast a process may keep growing",
               "a rate such as 1M/s or 100M/h",
               [options](const std::string& text) {
                 return (options->bounds.growth_per_milli = ParseRate(text))
                     .has_value();
               }},
              SizeBound("--max-peak", "The most memory that a process may take",
                        options->bounds.peak),
              {.names = "--suppress",
               .placeholder = "FILE",
               .help = "A suppression file of LeakSanitizer's",
               .expected = "a file",
               .accept =
                   [options](const std::string& text) {
                     options->suppression_files.push_back(text);
                     return !text.empty();
                   },
               .repeats = true},
              TextOption("--json", "FILE", "Also write the results as JSON",
                         "a file", options->json_path),
              TextOption("--junit", "FILE", "Also write them as JUnit XML",
                         "a file", options->junit_path),
              BackendOption(options->backend),
              TextOption("--dir", "D",
                         "Keep all snapshots there (default: only those that "
                         "fail are kept)",
                         "a folder", options->folder),
              DebugFolderOption(options->debug_folders),
          },
      .program = &options->command,
      .run = [options] { return RunAndCheck(*options); }};
}

}  // namespace heldmem::cli

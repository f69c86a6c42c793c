#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/folder_service.h"
#include "cli/common/output.h"
#include "cli/common/source.h"
#include "cli/profiled_run.h"
#include "process/launch/child.h"
#include "reports/findings/report.h"
#include "reports/render/formats.h"
#include "reports/render/sentences.h"
#include "reports/snapshot/folder.h"
#include "reports/snapshot/reader.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

// An empty string means that the flag was not given.
struct RunOptions : Launch {
  std::string sample;
  std::string every;
  reports::Naming naming;
};

// Says why the command wrote no snapshot at exit, if it wrote none.
void TellEnding(const std::string& name, pid_t pid, int status,
                const RunSnapshots& found) {
  bool has_snapshot = false, near_limit = false;
  for (const LastSnapshot& last : found.processes) {
    if (last.process.pid != static_cast<uint32_t>(pid)) continue;
    if (reports::ReasonOf(last.process) == reports::Reason::kExit &&
        !WIFSIGNALED(status)) {
      return;
    }
    has_snapshot = true;
    near_limit = reports::ReasonOf(last.process) == reports::Reason::kLimit;
  }
  std::string message = name;
  if (WIFSIGNALED(status)) {
    message += " was killed by signal " + std::to_string(WTERMSIG(status)) +
               " (" + strsignal(WTERMSIG(status)) + ")";
    if (near_limit && WTERMSIG(status) == SIGKILL) {
      message += " near its memory limit, so probably for lack of memory";
    }
  } else {
    message +=
        " wrote no snapshot at exit: it left by _exit, or was not profiled";
  }
  if (has_snapshot) {
    message += "; its last snapshot stands in";
  } else if (found.processes.empty()) {
    message += "; nothing to report (--every T takes snapshots along the way)";
  }
  Tell(message);
}

void TellOthers(const RunSnapshots& found) {
  constexpr size_t kListed = 3;
  const size_t count = found.processes.size();
  for (size_t i = 1; i < std::min(count, kListed + 1); ++i) {
    const LastSnapshot& other = found.processes[i];
    Tell("also " + Describe(other.process) + ", holding " +
         FormatSize(other.held_bytes) + ": " + other.path);
  }
  if (count > kListed + 1) {
    Tell("and " + FormatCount(count - kListed - 1, "smaller process") + " in " +
         FolderOf(found.processes[0].path));
  }
}

// The snapshots of the process that wrote `last`, newest first.
std::vector<std::string> PathsUpTo(const std::string& last) {
  for (const reports::Series& series : reports::ListSeries(FolderOf(last))) {
    const auto found = std::ranges::find(series.paths, last);
    if (found != series.paths.end()) return {found, series.paths.end()};
  }
  return {};
}

void Show(const Source& source) {
  Output output(STDERR_FILENO);
  output.Write("\n");
  reports::RenderText(reports::ReportOn(source.Analyze(), reports::View::kHeld),
                      output.TextStyle(), output.AsSink());
  output.Finish();
}

std::optional<Source> ServiceOfRun(const RunOptions& options,
                                   const RunSnapshots& found) {
  std::vector<reports::Series> all =
      reports::ListSeries(FolderOf(found.processes.front().path));
  std::erase_if(all, [&](const reports::Series& series) {
    return std::ranges::find_first_of(found.processes, series.paths, {},
                                      &LastSnapshot::path) ==
           found.processes.end();
  });
  return LoadFolderService(all, "", {}, options.naming);
}

void ReportOnRun(const RunOptions& options, const RunSnapshots& found) {
  const LastSnapshot& last = found.processes.front();
  Source newest = {reports::ReadSnapshot(last.path), last.path};
  newest.snapshot.naming = options.naming;
  std::optional<Source> service = ServiceOfRun(options, found);
  const bool is_service = service.has_value();
  const Source source =
      service ? *std::move(service)
              : LoadSeries(std::move(newest), PathsUpTo(last.path), {});
  const reports::Snapshot& snapshot = source.snapshot;
  Show(source);
  if (!options.backend.empty() && snapshot.allocator.name != options.backend) {
    Tell("warning: --backend " + options.backend +
         " had no effect: " + Describe(snapshot.process) + " ran on " +
         snapshot.allocator.name + ", which it probably links itself");
  }
  if (is_service) return Tell("snapshots: " + FolderOf(last.path));
  Tell("snapshot: " + source.path);
  TellOthers(found);
}

int RunAndReport(RunOptions options) {
  if (options.command.empty()) {
    throw UsageError("run needs a command, as in `heldmem run -- ./server`");
  }
  options.variables = {{"HELDMEM_SAMPLE", options.sample},
                       {"HELDMEM_EVERY", options.every},
                       {"HELDMEM_AT_EXIT", "1"}};
  return process::MirrorStatus(RunProfiled(options, [&](const EndedRun& run) {
    TellEnding(options.command.front(), run.pid, run.status, run.found);
    if (!run.found.processes.empty()) ReportOnRun(options, run.found);
  }));
}

}  // namespace

Command RunCommand() {
  const auto options = std::make_shared<RunOptions>();
  return {
      .name = "run",
      .summary = "Profile a command, and report when it ends",
      .usage = "[OPTIONS] [--] CMD [ARG...]",
      .examples =
          {"heldmem run -- python3 job.py",
           "heldmem run --backend jemalloc --every 5m --dir snaps -- ./server"},
      .options =
          {
              BackendOption(options->backend),
              TextOption("--dir", "D",
                         "Where snapshots go (default: $HELDMEM_DIR, or a "
                         "private folder in the temporary directory)",
                         "a folder", options->folder),
              SampleOption(options->sample),
              EveryOption(options->every),
              OwnOption(options->naming),
              SkipOption(options->naming),
          },
      .program = &options->command,
      .run = [options] { return RunAndReport(*options); }};
}

}  // namespace heldmem::cli

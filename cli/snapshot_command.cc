#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "cli/common/scanning.h"
#include "process/request.h"
#include "process/target.h"
#include "reports/render/scan_sentences.h"
#include "util/error.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct SnapshotOptions {
  pid_t pid = 0;
  bool scan = false;
  int64_t timeout_millis = 0;
  std::optional<process::Scope> scope;
};

// A script needs the path exactly, whatever is in it.
std::string LineOfPath(const std::string& path) {
  return (isatty(STDOUT_FILENO) != 0 ? Printable(path) : path) + "\n";
}

int TakeScan(const SnapshotOptions& options) {
  if (options.scope) {
    throw UsageError("--scan takes one process at a time: give its PID");
  }
  const std::string path = process::RequestScanFile(
      process::Target(options.pid), TimeoutOrDefault(options.timeout_millis),
      ScanProgress(options.pid).Watcher());
  Print(LineOfPath(path));
  const std::optional<reports::Snapshot> snapshot = ReadOrSkip(path);
  if (!snapshot || !snapshot->scan || reports::HasProof(*snapshot)) return 0;
  Tell(reports::WhyNoProof(*snapshot));
  return snapshot->scan->outcome == reports::ScanOutcome::kGivenUp ? 1 : 0;
}

int TakeSnapshot(const SnapshotOptions& options) {
  RequirePidOrScope("PID", options.pid != 0, options.scope);
  if (options.scan) return TakeScan(options);
  if (!options.scope) {
    return Print(LineOfPath(process::RequestSnapshotFile(
        process::Target(options.pid),
        TimeoutOrDefault(options.timeout_millis))));
  }
  const auto [paths, asked] =
      SnapshotEach(*options.scope, options.timeout_millis);
  const bool is_whole = TellProblems(*options.scope, asked);
  const int status = Print(Join(Map(paths, LineOfPath), ""));
  return is_whole ? status : 1;
}

}  // namespace

Command SnapshotCommand() {
  const auto options = std::make_shared<SnapshotOptions>();
  return {.name = "snapshot",
          .summary = "Have a process write a snapshot, and print its path",
          .usage = "[OPTIONS] PID",
          .examples = {"cp \"$(heldmem snapshot 4242)\" before.pb.gz"},
          .options = Concatenated(
              {PidArgument(options->pid),
               FlagOption("--scan",
                          "Also find what is lost, for `report --view lost`",
                          options->scan),
               TimeoutOption(options->timeout_millis)},
              ScopeOptions(options->scope)),
          .run = [options] { return TakeSnapshot(*options); }};
}

}  // namespace heldmem::cli

#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "process/request.h"
#include "process/target.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct SnapshotOptions {
  pid_t pid = 0;
  int64_t timeout_millis = 0;
  std::optional<process::Scope> scope;
};

// A script needs the path exactly, whatever is in it.
std::string LineOfPath(const std::string& path) {
  return (isatty(STDOUT_FILENO) != 0 ? Printable(path) : path) + "\n";
}

int TakeSnapshot(const SnapshotOptions& options) {
  RequirePidOrScope("PID", options.pid != 0, options.scope);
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
          .options = Concatenated({PidArgument(options->pid),
                                   TimeoutOption(options->timeout_millis)},
                                  ScopeOptions(options->scope)),
          .run = [options] { return TakeSnapshot(*options); }};
}

}  // namespace heldmem::cli

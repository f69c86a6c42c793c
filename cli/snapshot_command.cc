#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "process/request.h"
#include "process/target.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct SnapshotOptions {
  pid_t pid = 0;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};

int TakeSnapshot(const SnapshotOptions& options) {
  const std::string path = process::RequestSnapshotFile(
      process::Target(options.pid), options.timeout_millis);
  // A script needs the path exactly, whatever is in it.
  return Print((isatty(STDOUT_FILENO) != 0 ? Printable(path) : path) + "\n");
}

}  // namespace

Command SnapshotCommand() {
  const auto options = std::make_shared<SnapshotOptions>();
  return {.name = "snapshot",
          .summary = "Have a process write a snapshot, and print its path",
          .usage = "[OPTIONS] PID",
          .examples = {"cp \"$(heldmem snapshot 4242)\" before.pb.gz"},
          .options = {PidArgument(options->pid),
                      TimeoutOption(options->timeout_millis)},
          .run = [options] { return TakeSnapshot(*options); }};
}

}  // namespace heldmem::cli

#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>

#include "cli/commands.h"
#include "process/launch/preload.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

struct TopOptions {
  pid_t pid = 0;
  int64_t every_millis = 1000;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};

// Becomes heldmem-top, which alone needs the terminal library.
int StartTop(const TopOptions& options) {
  const std::string path =
      process::InstalledLibraryFolder() + "/heldmem/top/heldmem-top";
  // In a container it is set for every process, and could have us write files.
  unsetenv("LD_PRELOAD");
  execl(path.c_str(), path.c_str(), std::to_string(options.pid).c_str(),
        std::to_string(options.every_millis).c_str(),
        std::to_string(options.timeout_millis).c_str(), nullptr);
  throw SystemError("the installation is incomplete: " + path);
}

}  // namespace

Command TopCommand() {
  const auto options = std::make_shared<TopOptions>();
  return {
      .name = "top",
      .summary = "Watch a process's memory live, in the terminal",
      .usage = "[OPTIONS] PID",
      .examples = {"heldmem top 4242"},
      .options = {PidArgument(options->pid),
                  DurationOption("--every",
                                 "Update this often, unless that would "
                                 "cost the process 1% of a CPU (default: 1s)",
                                 options->every_millis),
                  TimeoutOption(options->timeout_millis)},
      .run = [options] { return StartTop(*options); }};
}

}  // namespace heldmem::cli

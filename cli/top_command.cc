#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "process/launch/preload.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

struct TopOptions {
  pid_t pid = 0;
  int64_t every_millis = 1000;
  int64_t timeout_millis = kDefaultTimeoutMillis;
  reports::Naming naming;
};

// Becomes heldmem-top, which alone needs the terminal library.
int StartTop(const TopOptions& options) {
  const std::string path =
      process::InstalledLibraryFolder() + "/heldmem/top/heldmem-top";
  // In a container it is set for every process, and could have us write files.
  unsetenv("LD_PRELOAD");
  std::vector<std::string> words = {path, std::to_string(options.pid),
                                    std::to_string(options.every_millis),
                                    std::to_string(options.timeout_millis)};
  for (const std::string& prefix : options.naming.own) {
    words.insert(words.end(), {"--own", prefix});
  }
  for (const std::string& name : options.naming.skip) {
    words.insert(words.end(), {"--skip", name});
  }
  std::vector<char*> arguments(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  execv(path.c_str(), arguments.data());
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
                  OwnOption(options->naming), SkipOption(options->naming),
                  TimeoutOption(options->timeout_millis)},
      .run = [options] { return StartTop(*options); }};
}

}  // namespace heldmem::cli

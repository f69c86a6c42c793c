#include <unistd.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "process/launch/preload.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct TopOptions {
  pid_t pid = 0;
  int64_t every_millis = 1000;
  int64_t timeout_millis = 0;
  std::optional<process::Scope> scope;
  reports::Naming naming;
};

// Becomes heldmem-top, which alone needs the terminal library.
int StartTop(const TopOptions& options) {
  RequirePidOrScope("PID", options.pid != 0, options.scope);
  const std::string folder = process::InstalledLibraryFolder() + "/heldmem/top";
  const std::string path = folder + "/heldmem-top", loader = folder + "/ld.so";
  // In a container it is set for every process, and could have us write files.
  unsetenv("LD_PRELOAD");
  std::vector<std::string> words = {path, std::to_string(options.pid),
                                    std::to_string(options.every_millis),
                                    std::to_string(options.timeout_millis)};
  if (const std::optional<process::Scope>& scope = options.scope) {
    words[1] = std::to_string(scope->pid);
    words.insert(words.end(),
                 {scope->kind == process::Scope::Kind::kTree   ? "--tree"
                  : scope->kind == process::Scope::Kind::kName ? "--name"
                                                               : "--cgroup",
                  scope->name});
  }
  for (const std::string& prefix : options.naming.own) {
    words.insert(words.end(), {"--own", prefix});
  }
  for (const std::string& name : options.naming.skip) {
    words.insert(words.end(), {"--skip", name});
  }
  if (access(path.c_str(), R_OK) != 0) {
    throw SystemError("the installation is incomplete: " + path);
  }
  // It brings its own libc, as we do. A list of folders cannot have every path,
  // so the loader finds them from the program's.
  words.insert(
      words.begin(),
      {loader, "--inhibit-cache", "--library-path", "$ORIGIN", "--preload",
       "libftxui-screen.so:libftxui-dom.so:libftxui-component.so"});
  execv(loader.c_str(), ExecArray(words).data());
  throw SystemError("the installation is incomplete: " + loader);
}

}  // namespace

Command TopCommand() {
  const auto options = std::make_shared<TopOptions>();
  return {.name = "top",
          .summary = "Watch a process's memory live, in the terminal",
          .usage = "[OPTIONS] PID",
          .examples = {"heldmem top 4242"},
          .options = Concatenated(
              {PidArgument(options->pid),
               DurationOption("--every",
                              "Update this often, unless that would "
                              "cost the process 1% of a CPU (default: 1s)",
                              options->every_millis),
               OwnOption(options->naming), SkipOption(options->naming),
               TimeoutOption(options->timeout_millis)},
              ScopeOptions(options->scope)),
          .run = [options] { return StartTop(*options); }};
}

}  // namespace heldmem::cli

#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/output.h"
#include "process/launch/preload.h"
#include "reports/util/error.h"

namespace heldmem::reports {
namespace {

struct EnvOptions {
  std::string backend;
};

int PrintVariables(const EnvOptions& options) {
  const std::string folder = InstalledLibraryFolder();
  if (!FitsInPreload(folder)) {
    throw Error(
        "LD_PRELOAD cannot hold a path with a space or colon, such as " +
        folder + ": move the installation, or use `heldmem run`");
  }
  Output output(STDOUT_FILENO);
  output.Write("LD_PRELOAD=" + PreloadList(folder, options.backend, "") + "\n");
  output.Finish();
  return 0;
}

}  // namespace

Command EnvCommand() {
  const auto options = std::make_shared<EnvOptions>();
  return {.name = "env",
          .summary = "Print the variables that turn the profiler on",
          .usage = "[OPTIONS]",
          .examples = {"env $(heldmem env) ./server"},
          .options = {BackendOption(options->backend)},
          .run = [options] { return PrintVariables(*options); }};
}

}  // namespace heldmem::reports

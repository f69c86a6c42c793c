#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "process/launch/preload.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

struct EnvOptions {
  std::string backend;
};

int PrintVariables(const EnvOptions& options) {
  const std::string folder = process::InstalledLibraryFolder();
  if (!process::FitsInPreload(folder)) {
    throw Error(
        "LD_PRELOAD cannot hold a path with a space or colon, such as " +
        folder + ": move the installation, or use `heldmem run`");
  }
  Output output(STDOUT_FILENO);
  output.Write(
      "LD_PRELOAD=" + process::PreloadList(folder, options.backend, "") + "\n");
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

}  // namespace heldmem::cli

#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "process/launch/preload.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

int PrintVariables(const std::string& backend) {
  const std::string folder = process::InstalledLibraryFolder();
  if (!process::FitsInPreload(folder)) {
    throw Error(
        "LD_PRELOAD cannot hold a path with a space or colon, such as " +
        folder + ": move the installation, or use `heldmem run`");
  }
  return Print("LD_PRELOAD=" + process::PreloadList(folder, backend, "") +
               "\n");
}

}  // namespace

Command EnvCommand() {
  const auto backend = std::make_shared<std::string>();
  return {.name = "env",
          .summary = "Print the variables that turn the profiler on",
          .usage = "[OPTIONS]",
          .examples = {"env $(heldmem env) ./server"},
          .options = {BackendOption(*backend)},
          .run = [backend] { return PrintVariables(*backend); }};
}

}  // namespace heldmem::cli

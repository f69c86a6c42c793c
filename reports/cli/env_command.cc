#include <unistd.h>

#include <string>

#include "reports/cli/commands.h"
#include "reports/cli/output.h"
#include "reports/launch/preload.h"
#include "reports/util/error.h"

namespace heldmem::reports {

int EnvCommand(const EnvOptions& options) {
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

}  // namespace heldmem::reports

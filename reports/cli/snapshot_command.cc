#include <unistd.h>

#include <string>

#include "reports/cli/commands.h"
#include "reports/cli/output.h"
#include "reports/process/request.h"
#include "reports/process/target.h"
#include "reports/util/text.h"

namespace heldmem::reports {

int SnapshotCommand(const SnapshotOptions& options) {
  const std::string path =
      RequestSnapshotFile(Target(options.pid), options.timeout_millis);
  Output output(STDOUT_FILENO);
  // A script needs the path exactly, whatever is in it.
  output.Write((output.IsTerminal() ? Printable(path) : path) + "\n");
  output.Finish();
  return 0;
}

}  // namespace heldmem::reports

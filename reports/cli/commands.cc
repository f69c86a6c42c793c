#include "reports/cli/commands.h"

#include "reports/compare/command.h"
#include "reports/serve/command.h"
#include "reports/top/command.h"

namespace heldmem::reports {

std::vector<Command> AllCommands() {
  return {RunCommand(),     EnvCommand(),  SnapshotCommand(),
          ReportCommand(),  DiffCommand(), TrimCommand(),
          CompareCommand(), TopCommand(),  ServeCommand()};
}

}  // namespace heldmem::reports

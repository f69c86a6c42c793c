#include "cli/commands.h"

#include "cli/compare/command.h"
#include "cli/serve/command.h"
#include "cli/top/command.h"

namespace heldmem::cli {

std::vector<Command> AllCommands() {
  return {RunCommand(),     EnvCommand(),  SnapshotCommand(),
          ReportCommand(),  DiffCommand(), TrimCommand(),
          CompareCommand(), TopCommand(),  ServeCommand()};
}

}  // namespace heldmem::cli

// The subcommands. Each is defined in NAME_command.cc.

#ifndef HELDMEM_CLI_COMMANDS_H_
#define HELDMEM_CLI_COMMANDS_H_

#include <vector>

#include "cli/common/command.h"

namespace heldmem::cli {

Command RunCommand();
Command CheckCommand();
Command AttachCommand();
Command DetachCommand();
Command EnvCommand();
Command PsCommand();
Command SnapshotCommand();
Command ReportCommand();
Command DiffCommand();
Command TrimCommand();
Command CompareCommand();
Command TopCommand();
Command ServeCommand();

// Every subcommand, in the order of the help.
inline std::vector<Command> AllCommands() {
  return {RunCommand(),  CheckCommand(), AttachCommand(),   DetachCommand(),
          EnvCommand(),  PsCommand(),    SnapshotCommand(), ReportCommand(),
          DiffCommand(), TrimCommand(),  CompareCommand(),  TopCommand(),
          ServeCommand()};
}

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMANDS_H_

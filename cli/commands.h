// The subcommands that have no package of their own.

#ifndef HELDMEM_CLI_COMMANDS_H_
#define HELDMEM_CLI_COMMANDS_H_

#include <vector>

#include "cli/common/command.h"

namespace heldmem::cli {

Command RunCommand();
Command EnvCommand();
Command SnapshotCommand();
Command ReportCommand();
Command DiffCommand();
Command TrimCommand();

// Every subcommand, in the order of the help.
std::vector<Command> AllCommands();

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMANDS_H_

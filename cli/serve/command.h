// `heldmem serve`, which runs until SIGINT or SIGTERM.

#ifndef HELDMEM_CLI_SERVE_COMMAND_H_
#define HELDMEM_CLI_SERVE_COMMAND_H_

#include "cli/common/command.h"

namespace heldmem::cli {

Command ServeCommand();

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_COMMAND_H_

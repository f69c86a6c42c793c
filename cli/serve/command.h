#ifndef HELDMEM_CLI_SERVE_COMMAND_H_
#define HELDMEM_CLI_SERVE_COMMAND_H_

#include "cli/command.h"

namespace heldmem::reports {

Command ServeCommand();

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_SERVE_COMMAND_H_

#ifndef HELDMEM_CLI_TOP_COMMAND_H_
#define HELDMEM_CLI_TOP_COMMAND_H_

#include "cli/command.h"

namespace heldmem::reports {

Command TopCommand();

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_TOP_COMMAND_H_

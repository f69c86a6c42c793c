#ifndef HELDMEM_CLI_COMPARE_COMMAND_H_
#define HELDMEM_CLI_COMPARE_COMMAND_H_

#include "cli/command.h"

namespace heldmem::reports {

Command CompareCommand();

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_COMPARE_COMMAND_H_

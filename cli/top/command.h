// `heldmem top`. It checks its options and then becomes heldmem-top, which
// alone needs the terminal library.

#ifndef HELDMEM_CLI_TOP_COMMAND_H_
#define HELDMEM_CLI_TOP_COMMAND_H_

#include "cli/common/command.h"

namespace heldmem::cli {

Command TopCommand();

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_TOP_COMMAND_H_

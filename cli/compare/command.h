// `heldmem compare`: its options, and the choice between running an experiment
// and showing one.

#ifndef HELDMEM_CLI_COMPARE_COMMAND_H_
#define HELDMEM_CLI_COMPARE_COMMAND_H_

#include "cli/common/command.h"

namespace heldmem::cli {

Command CompareCommand();

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_COMMAND_H_

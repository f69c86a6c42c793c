// Shell completion, made from the commands' own descriptions so that it cannot
// fall behind them.

#ifndef HELDMEM_CLI_MANUAL_COMPLETION_H_
#define HELDMEM_CLI_MANUAL_COMPLETION_H_

#include <string>
#include <vector>

#include "cli/common/command.h"

namespace heldmem::cli {

std::string BashCompletion(const std::vector<Command>& commands);
std::string ZshCompletion(const std::vector<Command>& commands);
std::string FishCompletion(const std::vector<Command>& commands);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_MANUAL_COMPLETION_H_

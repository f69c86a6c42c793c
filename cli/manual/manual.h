// The man page and shell completion, made from the commands' own descriptions
// so that they cannot fall behind them.

#ifndef HELDMEM_CLI_MANUAL_MANUAL_H_
#define HELDMEM_CLI_MANUAL_MANUAL_H_

#include <string>
#include <vector>

#include "cli/common/command.h"

namespace heldmem::cli {

// heldmem(1), in roff.
std::string ManPage(const std::vector<Command>& commands);

std::string BashCompletion(const std::vector<Command>& commands);
std::string ZshCompletion(const std::vector<Command>& commands);
std::string FishCompletion(const std::vector<Command>& commands);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_MANUAL_MANUAL_H_

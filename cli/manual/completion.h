#ifndef HELDMEM_CLI_MANUAL_COMPLETION_H_
#define HELDMEM_CLI_MANUAL_COMPLETION_H_

#include <string>
#include <vector>

#include "cli/command.h"

namespace heldmem::reports {

std::string BashCompletion(const std::vector<Command>& commands);
std::string ZshCompletion(const std::vector<Command>& commands);
std::string FishCompletion(const std::vector<Command>& commands);

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_MANUAL_COMPLETION_H_

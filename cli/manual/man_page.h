// The man page, whose options are made from the commands' own descriptions.

#ifndef HELDMEM_CLI_MANUAL_MAN_PAGE_H_
#define HELDMEM_CLI_MANUAL_MAN_PAGE_H_

#include <string>
#include <vector>

#include "cli/common/command.h"

namespace heldmem::cli {

// heldmem(1), in roff.
std::string ManPage(const std::vector<Command>& commands);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_MANUAL_MAN_PAGE_H_

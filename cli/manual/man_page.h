#ifndef HELDMEM_CLI_MANUAL_MAN_PAGE_H_
#define HELDMEM_CLI_MANUAL_MAN_PAGE_H_

#include <string>
#include <vector>

#include "cli/command.h"

namespace heldmem::reports {

// heldmem(1), in roff.
std::string ManPage(const std::vector<Command>& commands);

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_MANUAL_MAN_PAGE_H_

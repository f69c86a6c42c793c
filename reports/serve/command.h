#ifndef HELDMEM_REPORTS_SERVE_COMMAND_H_
#define HELDMEM_REPORTS_SERVE_COMMAND_H_

#include "reports/cli/command.h"

namespace heldmem::reports {

Command ServeCommand();

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_SERVE_COMMAND_H_

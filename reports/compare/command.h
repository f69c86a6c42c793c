#ifndef HELDMEM_REPORTS_COMPARE_COMMAND_H_
#define HELDMEM_REPORTS_COMPARE_COMMAND_H_

#include "reports/cli/command.h"

namespace heldmem::reports {

Command CompareCommand();

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_COMPARE_COMMAND_H_

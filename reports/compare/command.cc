#include "reports/compare/command.h"

#include "reports/util/error.h"

namespace heldmem::reports {

Command CompareCommand() {
  Command command;
  command.name = "compare";
  command.summary = "Not available yet";
  command.run = []() -> int { throw Error("compare is not available yet"); };
  return command;
}

}  // namespace heldmem::reports

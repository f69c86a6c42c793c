#include "reports/top/command.h"

#include "reports/util/error.h"

namespace heldmem::reports {

Command TopCommand() {
  Command command;
  command.name = "top";
  command.summary = "Not available yet";
  command.run = []() -> int { throw Error("top is not available yet"); };
  return command;
}

}  // namespace heldmem::reports

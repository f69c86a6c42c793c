#include "reports/serve/command.h"

#include "reports/util/error.h"

namespace heldmem::reports {

Command ServeCommand() {
  Command command;
  command.name = "serve";
  command.summary = "Not available yet";
  command.run = []() -> int { throw Error("serve is not available yet"); };
  return command;
}

}  // namespace heldmem::reports

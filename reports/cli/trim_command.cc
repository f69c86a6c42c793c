#include <unistd.h>

#include <string>

#include "reports/cli/commands.h"
#include "reports/cli/output.h"
#include "reports/process/request.h"
#include "reports/process/target.h"
#include "reports/render/trim.h"

namespace heldmem::reports {

int TrimCommand(const TrimOptions& options) {
  const auto [before, after] =
      RequestTrim(Target(options.pid), options.timeout_millis);
  Output output(STDOUT_FILENO);
  output.Write(options.format == Format::kJson ? TrimJson(before, after)
                                               : TrimText(before, after));
  output.Finish();
  return 0;
}

}  // namespace heldmem::reports

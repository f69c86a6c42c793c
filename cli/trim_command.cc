#include <unistd.h>

#include <memory>
#include <string>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "process/request.h"
#include "process/target.h"
#include "reports/render/trim.h"

namespace heldmem::cli {
namespace {

struct TrimOptions {
  pid_t pid = 0;
  Format format = Format::kText;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};

int TrimProcess(const TrimOptions& options) {
  const auto [before, after] = process::RequestTrim(
      process::Target(options.pid), options.timeout_millis);
  Output output(STDOUT_FILENO);
  output.Write(options.format == Format::kJson
                   ? reports::TrimJson(before, after)
                   : reports::TrimText(before, after));
  output.Finish();
  return 0;
}

}  // namespace

Command TrimCommand() {
  const auto options = std::make_shared<TrimOptions>();
  return {
      .name = "trim",
      .summary = "Have a process's allocator give its free memory back",
      .usage = "[OPTIONS] PID",
      .examples = {"heldmem trim 4242"},
      .options = {PidArgument(options->pid),
                  FormatOption({Format::kText, Format::kJson}, options->format),
                  TimeoutOption(options->timeout_millis)},
      .run = [options] { return TrimProcess(*options); }};
}

}  // namespace heldmem::cli

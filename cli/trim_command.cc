#include <unistd.h>

#include <memory>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "fmt/format.h"
#include "process/request.h"
#include "process/target.h"
#include "util/text.h"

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
  // The program runs on meanwhile, and may take more than was given back.
  const uint64_t returned = before > after ? before - after : 0;
  if (options.format == Format::kJson) {
    return Print(fmt::format(R"({{"before":{},"after":{},"returned":{}}})"
                             "\n",
                             before, after, returned));
  }
  return Print(fmt::format("{} came back: {} resident before, {} after.\n",
                           returned == 0 ? "Nothing" : FormatSize(returned),
                           FormatSize(before), FormatSize(after)));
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

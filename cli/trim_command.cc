#include <unistd.h>

#include <memory>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "fmt/format.h"
#include "process/request.h"
#include "process/target.h"
#include "process/tree.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

struct TrimOptions {
  pid_t pid = 0;
  Format format = Format::kText;
  int64_t timeout_millis = 0;
  std::optional<process::Scope> scope;
};

int PrintTrim(const TrimOptions& options, process::TrimOutcome outcome) {
  const auto [before, after] = outcome;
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

uint64_t PssOf(const process::Scope& scope) {
  uint64_t pss = 0;
  for (const process::ListedProcess& each : process::ListProcesses(scope)) {
    const std::optional<process::Share> share = process::ReadShare(each.pid);
    if (each.is_profiled) pss += share ? share->pss : each.resident;
  }
  return pss;
}

int TrimProcess(const TrimOptions& options) {
  RequirePidOrScope("PID", options.pid != 0, options.scope);
  const int64_t timeout = TimeoutOrDefault(options.timeout_millis);
  if (!options.scope) {
    return PrintTrim(
        options, process::RequestTrim(process::Target(options.pid), timeout));
  }
  const process::Scope& scope = *options.scope;
  const uint64_t before = PssOf(scope);
  const bool is_whole =
      TellProblems(scope, AskEach(scope, timeout, [](const Turn& turn) {
                     process::RequestTrim(turn.target, turn.timeout_millis);
                     return true;
                   }));
  const int status = PrintTrim(options, {before, PssOf(scope)});
  return is_whole ? status : 1;
}

}  // namespace

Command TrimCommand() {
  const auto options = std::make_shared<TrimOptions>();
  return {.name = "trim",
          .summary = "Have a process's allocator give its free memory back",
          .usage = "[OPTIONS] PID",
          .examples = {"heldmem trim 4242"},
          .options = Concatenated(
              {PidArgument(options->pid),
               FormatOption({Format::kText, Format::kJson}, options->format),
               TimeoutOption(options->timeout_millis)},
              ScopeOptions(options->scope)),
          .run = [options] { return TrimProcess(*options); }};
}

}  // namespace heldmem::cli

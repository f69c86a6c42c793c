#include <memory>

#include "cli/commands.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "reports/render/formats.h"

namespace heldmem::cli {
namespace {

struct PsOptions {
  Format format = Format::kText;
  int64_t timeout_millis = 0;
  reports::Naming naming;
};

int ListProfiled(const PsOptions& options) {
  const reports::Service service =
      LoadService({}, options.timeout_millis, {}, options.naming)
          .service.value_or(reports::Service());
  Output output("-");
  if (options.format == Format::kJson) {
    reports::RenderProcessesJson(service, output.AsSink());
  } else {
    reports::RenderProcessesText(service, output.TextStyle(), output.AsSink());
  }
  output.Finish();
  return 0;
}

}  // namespace

Command PsCommand() {
  const auto options = std::make_shared<PsOptions>();
  return {
      .name = "ps",
      .summary = "List the profiled processes, with their memory and verdict",
      .usage = "[OPTIONS]",
      .examples = {"heldmem ps"},
      .options = {FormatOption({Format::kText, Format::kJson}, options->format),
                  OwnOption(options->naming), SkipOption(options->naming),
                  TimeoutOption(options->timeout_millis)},
      .run = [options] { return ListProfiled(*options); }};
}

}  // namespace heldmem::cli

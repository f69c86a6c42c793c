#include <csignal>
#include <string>

#include "reports/analysis/report.h"
#include "reports/cli/commands.h"
#include "reports/cli/output.h"
#include "reports/cli/source.h"
#include "reports/render/collapsed.h"
#include "reports/render/json.h"
#include "reports/render/text_report.h"
#include "reports/snapshot/encoder.h"
#include "reports/snapshot/gzip.h"
#include "reports/util/error.h"

namespace heldmem::reports {
namespace {

// For the formats that have no place for them.
void TellWarnings(const Snapshot& snapshot) {
  for (const std::string& warning : WarningsOf(snapshot)) {
    Tell("warning: " + warning);
  }
}

void Render(const Snapshot& snapshot, const ReportOptions& options,
            Output& output) {
  switch (options.format) {
    case Format::kText: {
      TextOptions style = output.TextStyle();
      style.top = options.top;
      style.whole_stacks = options.whole_stacks;
      style.arenas = options.arenas;
      RenderText(Analyze(snapshot, options.view), style, output.AsSink());
      break;
    }
    case Format::kJson:
      RenderJson(Analyze(snapshot, options.view), output.AsSink());
      break;
    case Format::kCollapsed:
      TellWarnings(snapshot);
      RenderCollapsed(Analyze(snapshot, options.view), output.AsSink());
      break;
    case Format::kPprof:
      TellWarnings(snapshot);
      output.Write(Gzip(EncodeSnapshot(snapshot, options.view)));
      break;
  }
}

}  // namespace

int ReportCommand(const ReportOptions& options) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write error like any other.
  const Source source =
      LoadSource(options.source, options.debug_folders, options.timeout_millis);
  if (IsSameFile(options.output == "-" ? "/proc/self/fd/1" : options.output,
                 source.path)) {
    throw Error("refusing to write the report over its own input, " +
                source.path);
  }
  if (!HasView(source.snapshot, options.view)) {
    throw Error("the snapshot has no " + std::string(NameOf(options.view)) +
                " figures: an older heldmem wrote it");
  }
  Output output(options.output);
  if (options.format == Format::kPprof && output.IsTerminal()) {
    throw UsageError("a pprof profile is binary: give -o FILE, or redirect it");
  }
  Render(source.snapshot, options, output);
  output.Finish();
  return 0;
}

}  // namespace heldmem::reports

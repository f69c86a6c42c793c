#include <csignal>
#include <memory>
#include <string>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/common/from_proc.h"
#include "cli/common/live_service.h"
#include "cli/common/output.h"
#include "cli/common/scanning.h"
#include "cli/common/source.h"
#include "reports/findings/report.h"
#include "reports/html/page.h"
#include "reports/render/formats.h"
#include "reports/snapshot/encoder.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/reader.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

struct ReportOptions {
  std::vector<std::string> sources;
  bool merge = false;
  reports::View view = reports::View::kHeld;
  Format format = Format::kText;
  std::string output = "-";
  size_t top = reports::TextOptions().top;
  bool whole_stacks = false;
  bool arenas = false;
  std::vector<std::string> debug_folders;
  reports::Naming naming;
  int64_t timeout_millis = 0;
  std::optional<process::Scope> scope;
};

// For the formats that have no room for them.
void TellWarnings(const reports::Snapshot& snapshot) {
  for (const std::string& warning : reports::WarningsOf(snapshot)) {
    Tell("warning: " + warning);
  }
}

void Render(const Source& source, const ReportOptions& options,
            Output& output) {
  const reports::Snapshot& snapshot = source.snapshot;
  const auto report = [&] {
    return reports::ReportOn(source.Analyze(), options.view);
  };
  switch (options.format) {
    case Format::kJson:
      reports::RenderJson(report(), output.AsSink());
      break;
    case Format::kCollapsed:
      TellWarnings(snapshot);
      reports::RenderCollapsed(reports::BuildProfile(snapshot, options.view),
                               output.AsSink());
      break;
    case Format::kHtml:
      reports::RenderHtml(source.Analyze(), options.view, output.AsSink());
      break;
    case Format::kMarkdown:
      reports::RenderMarkdown(report(), output.AsSink());
      break;
    case Format::kPprof:
      TellWarnings(snapshot);
      output.Write(
          reports::Gzip(reports::EncodeSnapshot(snapshot, options.view)));
      break;
    default: {
      reports::TextOptions style = output.TextStyle();
      style.top = options.top;
      style.whole_stacks = options.whole_stacks;
      style.arenas = options.arenas;
      reports::RenderText(report(), style, output.AsSink());
      break;
    }
  }
}

// Never attaches unasked. It is still an error, since there is no report.
void ShowIfNotProfiled(const ReportOptions& options) {
  if (options.sources.size() != 1 || options.format != Format::kText ||
      options.output != "-" || RealPath(options.sources[0])) {
    return;
  }
  const std::optional<pid_t> pid = process::ParsePid(options.sources[0]);
  if (!pid || !process::ReadStat(*pid).is_alive) return;
  const process::Target target(*pid);
  if (target.HasPreload() == false) Print(DescribeFromProc(target));
}

int WriteReport(const ReportOptions& options) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write error like any other.
  SourceReader reader(options.debug_folders, options.naming,
                      TimeoutOrDefault(options.timeout_millis));
  RequirePidOrScope("FILE|DIR|PID", !options.sources.empty(), options.scope);
  const bool wants_lost = options.view == reports::View::kLost;
  if (wants_lost && options.scope) {
    throw UsageError(
        "--view lost scans one process at a time: give their PIDs");
  }
  reader.set_scans(wants_lost);
  // Stacks that are cut could not be matched with another snapshot's.
  if (options.sources.size() == 1 && !options.whole_stacks &&
      (options.format == Format::kText ||
       options.format == Format::kMarkdown)) {
    reader.set_most_stacks(reports::kMostStacksInSummary);
  }
  const Source source =
      options.scope ? LoadService(*options.scope, options.timeout_millis,
                                  options.debug_folders, options.naming)
                    : LoadSources(options.sources, options.merge, reader);
  // These two formats have no room to say why there is no proof.
  const std::optional<reports::ScanInfo>& scan = source.snapshot.scan;
  if (!wants_lost || !scan || scan->outcome == reports::ScanOutcome::kGivenUp ||
      options.format == Format::kCollapsed ||
      options.format == Format::kPprof) {
    RequireView(source.snapshot, options.view);
  }
  RefuseToOverwrite(options.output, options.sources);
  RefuseToOverwrite(options.output, reader.series_paths());
  Output output(options.output);
  if (options.format == Format::kPprof && output.IsTerminal()) {
    throw UsageError("a pprof profile is binary: give -o FILE, or redirect it");
  }
  Render(source, options, output);
  output.Finish();
  return 0;
}

}  // namespace

Command ReportCommand() {
  const auto options = std::make_shared<ReportOptions>();
  return {
      .name = "report",
      .summary = "Show who holds memory, in a snapshot, a process or a service",
      .usage = "[OPTIONS] FILE|DIR|PID...",
      .examples = {"heldmem report 4242", "heldmem report --tree 4242",
                   "heldmem report --view lost 4242",
                   "heldmem report --stacks --top 3 snaps/",
                   "heldmem report --format pprof -o out.pb.gz snaps/"},
      .options = Concatenated(
          {
              {.names = "FILE|DIR|PID",
               .placeholder = "",
               .help = "A snapshot, a folder of them, or a live process. "
                       "Several are summed",
               .expected = "",
               .accept =
                   [options](const std::string& text) {
                     options->sources.push_back(text);
                     return true;
                   },
               .repeats = true},
              ViewOption(options->view),
              FormatOption({Format::kText, Format::kJson, Format::kCollapsed,
                            Format::kPprof, Format::kHtml, Format::kMarkdown},
                           options->format),
              OutputOption(options->output),
              TopOption(options->top),
              FlagOption(
                  "--stacks",
                  "Show whole stacks in the text report, a frame to a line",
                  options->whole_stacks),
              FlagOption("--arenas",
                         "Show every arena in the text report, and free memory "
                         "by size",
                         options->arenas),
              FlagOption("--merge", "Sum all the processes in a folder",
                         options->merge),
              OwnOption(options->naming),
              SkipOption(options->naming),
              DebugFolderOption(options->debug_folders),
              TimeoutOption(options->timeout_millis),
          },
          ScopeOptions(options->scope)),
      .run = [options] {
        try {
          return WriteReport(*options);
        } catch (const UsageError&) {
          throw;
        } catch (const Error&) {
          ShowIfNotProfiled(*options);
          throw;
        }
      }};
}

}  // namespace heldmem::cli

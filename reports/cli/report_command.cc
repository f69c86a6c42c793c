#include <csignal>
#include <memory>
#include <string>

#include "base/parse.h"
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
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

struct ReportOptions {
  std::string source;
  View view = View::kHeld;
  Format format = Format::kText;
  std::string output = "-";
  size_t top = TextOptions().top;
  bool whole_stacks = false;
  bool arenas = false;
  std::vector<std::string> debug_folders;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};

Option ViewOption(View& view) {
  std::vector<std::pair<std::string_view, View>> views;
  views.reserve(kViews.size());
  for (const ViewTraits& known : kViews) {
    views.emplace_back(known.name, known.view);
  }
  return ChoiceOption("--view", "V", " (default: held)", views, view);
}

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
    case Format::kHtml:
    case Format::kPprof:
      TellWarnings(snapshot);
      output.Write(Gzip(EncodeSnapshot(snapshot, options.view)));
      break;
  }
}

int WriteReport(const ReportOptions& options) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write error like any other.
  const Source source =
      LoadSource(options.source, options.debug_folders, options.timeout_millis);
  if (IsSameFile(options.output == "-" ? "/proc/self/fd/1" : options.output,
                 source.path)) {
    throw Error("refusing to write the report over its own input, " +
                source.path);
  }
  Output output(options.output);
  if (options.format == Format::kPprof && output.IsTerminal()) {
    throw UsageError("a pprof profile is binary: give -o FILE, or redirect it");
  }
  Render(source.snapshot, options, output);
  output.Finish();
  return 0;
}

}  // namespace

Command ReportCommand() {
  const auto options = std::make_shared<ReportOptions>();
  return {
      .name = "report",
      .summary = "Show who holds memory, in a snapshot or a process",
      .usage = "[OPTIONS] FILE|DIR|PID",
      .examples = {"heldmem report 4242",
                   "heldmem report --stacks --top 3 snaps/",
                   "heldmem report --view allocated --format pprof -o "
                   "out.pb.gz snaps/"},
      .options =
          {
              {.names = "FILE|DIR|PID",
               .placeholder = "",
               .help = "A snapshot, the newest in a folder, or a live process",
               .expected = "",
               .accept =
                   [options](const std::string& text) {
                     options->source = text;
                     return true;
                   },
               .required = true},
              ViewOption(options->view),
              FormatOption({Format::kText, Format::kJson, Format::kCollapsed,
                            Format::kPprof},
                           options->format),
              OutputOption(options->output),
              {"--top", "N",
               "Rows of the text report, or 'all' (default: " +
                   std::to_string(options->top) + ")",
               "a number from 1, or 'all'",
               [options](const std::string& text) {
                 options->top = EqualsIgnoringCase(text, "all")
                                    ? SIZE_MAX
                                    : ParseNumber(text).value_or(0);
                 return options->top > 0;
               }},
              FlagOption(
                  "--stacks",
                  "Show whole stacks in the text report, a frame to a line",
                  options->whole_stacks),
              FlagOption("--arenas",
                         "Show every arena in the text report, and free memory "
                         "by size",
                         options->arenas),
              {.names = "--debug-dir",
               .placeholder = "D",
               .help = "Also look here for binaries and debug files; may be "
                       "repeated",
               .expected = "a folder that exists",
               .accept =
                   [options](const std::string& text) {
                     options->debug_folders.push_back(text);
                     return IsFolder(text);
                   },
               .repeats = true},
              TimeoutOption(options->timeout_millis),
          },
      .run = [options] { return WriteReport(*options); }};
}

}  // namespace heldmem::reports

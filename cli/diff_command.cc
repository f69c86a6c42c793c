#include <csignal>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands.h"
#include "cli/common/output.h"
#include "cli/common/scanning.h"
#include "cli/common/source.h"
#include "reports/analysis/diff.h"
#include "reports/findings/report.h"
#include "reports/html/page.h"
#include "reports/render/formats.h"
#include "reports/snapshot/merger.h"
#include "reports/symbols/symbolize.h"

namespace heldmem::cli {
namespace {

struct DiffOptions {
  std::string old_source;
  std::string new_source;
  reports::View view = reports::View::kHeld;
  Format format = Format::kText;
  std::string output = "-";
  size_t top = 0;
  std::vector<std::string> debug_folders;
  reports::Naming naming;
  int64_t timeout_millis = kDefaultTimeoutMillis;
};

int WriteDiff(const DiffOptions& options) {
  std::signal(SIGXFSZ, SIG_IGN);  // A write error like any other.
  SourceReader reader(options.debug_folders, options.naming,
                      options.timeout_millis);
  reader.set_scans(options.view == reports::View::kLost);
  const Source before = reader.Read(options.old_source);
  RequireView(before.snapshot, options.view);
  const Source after = reader.Read(options.new_source);
  RequireView(after.snapshot, options.view);
  RefuseToOverwrite(options.output, {before.path, after.path});
  std::vector<std::string> warnings;
  for (const Source* source : {&before, &after}) {
    for (const std::string& warning : reports::WarningsOf(source->snapshot)) {
      const std::string text =
          (source == &before ? "old snapshot, " : "new snapshot, ") + warning;
      Tell("warning: in the " + text);
      warnings.push_back("In the " + text);
    }
  }

  reports::Merger merger;
  merger.Become(before.snapshot);
  const std::vector<reports::Stack> before_stacks = merger.merged().stacks;
  merger.Become(after.snapshot);
  reports::Symbolize(merger.merged(), reader.search());
  const reports::Diff diff =
      Compare(SummarizeAsRead(before.snapshot, before.path, reader.search()),
              before_stacks, merger.merged(), after.path, options.view);

  Output output(options.output);
  if (options.format == Format::kJson) {
    reports::RenderDiffJson(diff, output.AsSink());
  } else if (options.format == Format::kHtml) {
    reports::RenderDiffHtml(diff, warnings, output.AsSink());
  } else {
    reports::TextOptions style = output.TextStyle();
    style.top = options.top;
    reports::RenderDiffText(diff, style, output.AsSink());
  }
  output.Finish();
  return 0;
}

Option SourceArgument(const char* name, const char* help, std::string& source) {
  Option option =
      TextOption(name, "", help, "a file, folder or process id", source);
  option.required = true;
  return option;
}

}  // namespace

Command DiffCommand() {
  const auto options = std::make_shared<DiffOptions>();
  return {
      .name = "diff",
      .summary = "Show what grew and shrank between two snapshots",
      .usage = "[OPTIONS] OLD NEW",
      .examples = {"heldmem diff monday.pb.gz friday.pb.gz",
                   "heldmem diff before.pb.gz 4242"},
      .options = {SourceArgument("OLD", "A snapshot, or the last in a folder",
                                 options->old_source),
                  SourceArgument("NEW", "Another, or a live process",
                                 options->new_source),
                  ViewOption(options->view),
                  FormatOption({Format::kText, Format::kJson, Format::kHtml},
                               options->format),
                  OutputOption(options->output), TopOption(options->top),
                  OwnOption(options->naming), SkipOption(options->naming),
                  DebugFolderOption(options->debug_folders),
                  TimeoutOption(options->timeout_millis)},
      .run = [options] { return WriteDiff(*options); }};
}

}  // namespace heldmem::cli

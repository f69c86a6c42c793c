#include <unistd.h>

#include <functional>
#include <memory>

#include "base/parse.h"
#include "cli/commands.h"
#include "cli/common/output.h"
#include "cli/compare/answer.h"
#include "cli/compare/formats.h"
#include "cli/compare/runner.h"
#include "cli/compare/variants.h"
#include "process/launch/child.h"
#include "reports/snapshot/folder.h"
#include "schema/format.h"
#include "util/error.h"
#include "util/text.h"

namespace heldmem::cli {
namespace {

constexpr size_t kDefaultRepeats = 3;
constexpr size_t kMaxRepeats = 100;

struct CompareOptions {
  VariantChoices choices;
  Workload workload;
  size_t repeats = kDefaultRepeats;
  std::string folder;
  bool asks_for_runs = false;  // One of the above was given.
  std::vector<std::string> sources;
  std::optional<Figure> rank_by;
  Format format = Format::kText;
  std::string output = "-";
};

// The file of the saved experiment that `source` stands for, if it does.
std::optional<std::string> ExperimentFile(const std::string& source) {
  if (!IsFolder(source)) {
    if (source.ends_with(".json")) return source;
    return std::nullopt;
  }
  std::string path = (source + "/").append(kExperimentFile);
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return path;
}

// A folder may have the name of a program, as in `compare java -jar x.jar`.
bool IsSource(const std::string& word) {
  return ExperimentFile(word) || word.ends_with(kSnapshotSuffix) ||
         word.ends_with('/') ||
         (IsFolder(word) &&
          (word.find('/') != word.npos || !reports::FindSeries(word).empty()));
}

Experiment ReadSaved(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw SystemError(path);
  const std::optional<std::string> text =
      ReadUpTo(OpenRegularFile(path), kMaxExperimentBytes);
  try {
    if (!text) throw Error("not a file that can be read");
    if (text->size() >= kMaxExperimentBytes) {
      throw Error("larger than " + FormatSize(kMaxExperimentBytes));
    }
    return ExperimentFromJson(*text);
  } catch (const Error& error) {
    throw Error(path + ": " + error.what());
  }
}

Experiment ReadSources(const CompareOptions& options) {
  const std::vector<std::string>& command = options.workload.command;
  if (!command.empty()) {
    throw UsageError("'" + command[0] + "' is not a folder of snapshots, as '" +
                     options.sources[0] + "' is");
  }
  if (options.asks_for_runs) {
    throw UsageError("only --by, --format and --output apply to '" +
                     options.sources[0] + "', since nothing is run");
  }
  for (const std::string& source : options.sources) {
    const std::optional<std::string> saved = ExperimentFile(source);
    if (!saved) continue;
    if (options.sources.size() == 1) return ReadSaved(*saved);
    throw UsageError(source + " is a saved experiment, which is shown alone");
  }
  return ReadProduction(options.sources);
}

std::string Render(const Experiment& experiment, Format format,
                   const reports::TextOptions& style) {
  switch (format) {
    case Format::kJson:
      return ExperimentToJson(experiment);
    case Format::kCsv:
      return ExperimentToCsv(experiment);
    case Format::kMarkdown:
      return ExperimentToMarkdown(experiment);
    case Format::kHtml:
      return ExperimentToHtml(experiment);
    default:
      return ExperimentToText(experiment, style);
  }
}

int Compare(const CompareOptions& options) {
  const Workload& workload = options.workload;
  const bool runs = options.sources.empty();
  if (runs && workload.command.empty()) {
    throw UsageError(
        "compare needs a command, as in `heldmem compare -- ./job`, a saved "
        "experiment, or folders of snapshots");
  }
  if (runs && options.rank_by == Figure::kIdleRss &&
      workload.IdleMillis() == 0) {
    throw UsageError("--by idle needs a server that idles (see --idle)");
  }
  Output output(options.output);
  Experiment experiment = runs ? Experiment() : ReadSources(options);
  if (options.rank_by) experiment.rank_by = options.rank_by;
  int signal = 0;
  if (runs) {
    experiment.variants = ChooseVariants(options.choices);
    experiment.folder = options.folder;
    signal = RunExperiment(workload, options.repeats, experiment);
    Tell("saved, with its snapshots: heldmem compare " +
         ShellWord(experiment.folder));
  }
  experiment.answer = Decide(experiment);
  output.Write(Render(experiment, options.format, output.TextStyle()));
  output.Finish();
  if (signal != 0) return process::MirrorStatus(signal);
  return experiment.answer.best ? 0 : 1;
}

template <typename Number>
Option NumberOption(std::string names, std::string placeholder,
                    std::string help, uint64_t most, Number& result) {
  return {std::move(names), std::move(placeholder), std::move(help),
          "a number from 1 to " + std::to_string(most),
          [most, &result](const std::string& text) {
            const uint64_t number = ParseNumber(Trim(text)).value_or(0);
            result = static_cast<Number>(number);
            return number >= 1 && number <= most;
          }};
}

std::vector<Option> WorkloadOptions(CompareOptions& options) {
  Workload& workload = options.workload;
  return {
      Repeating(
          {"--backend", "A,B", "Allocators: glibc, jemalloc, mimalloc",
           "a list of glibc, jemalloc and mimalloc",
           std::bind_front(&VariantChoices::AddBackends, &options.choices)}),
      Repeating(
          {"--arena-max", "1,2,default", "Arena limits, for glibc",
           "a list of numbers from 1 to 65536 and 'default'",
           std::bind_front(&VariantChoices::AddArenaLimits, &options.choices)}),
      Repeating({"--variant", "SPEC",
                 "'NAME: [BACKEND] VARIABLE=value...', or one of the default "
                 "set: glibc, arena-max=1, 2 and 4, mmap-threshold, trim, "
                 "jemalloc, jemalloc-background, mimalloc",
                 "'NAME: [BACKEND] VARIABLE=value...', or a default variant",
                 std::bind_front(&VariantChoices::AddNamed, &options.choices)}),
      NumberOption("--repeat", "N", "Runs of each variant (default: 3)",
                   kMaxRepeats, options.repeats),
      NumberOption("--ready-port", "PORT",
                   "A server is ready when this port is open on loopback",
                   UINT16_MAX, workload.ready_port),
      TextOption("--ready-text", "TEXT", "... when it prints this", "some text",
                 workload.ready_text),
      TextOption("--ready", "CMD", "... when this shell command succeeds",
                 "a command", workload.ready_command),
      TextOption("--load", "CMD", "Then run this shell command against it",
                 "a command", workload.load),
      DurationOption("--duration",
                     "Then let the server, or its load, run this long",
                     workload.duration_millis),
      {"--idle", "T", "Then let it idle this long (default: 12s)",
       "a duration such as 30s, or 0",
       [&workload](const std::string& text) {
         const uint64_t millis = ParseMillis(text).value_or(UINT64_MAX);
         workload.idle_millis = static_cast<int64_t>(millis);
         return millis <= INT32_MAX;
       }},
      DurationOption("--timeout",
                     "The limit for a command, a start or a load (default: ten "
                     "times the longest run so far)",
                     workload.timeout_millis),
      {"--max-rss", "SIZE", "Kill a run that grows past this",
       "a size of 1M or more, such as 2G",
       [&workload](const std::string& text) {
         workload.max_rss = ParseSize(text).value_or(0);
         return workload.max_rss >= 1 << 20;
       }},
      TextOption("--dir", "D",
                 "Where to save the experiment (default: a private folder in "
                 "the temporary directory)",
                 "a folder", options.folder),
  };
}

std::vector<Option> AllOptions(CompareOptions& options) {
  std::vector<Option> all = WorkloadOptions(options);
  for (Option& option : all) {
    option.accept = [accept = option.accept,
                     &options](const std::string& text) {
      options.asks_for_runs = true;
      return accept(text);
    };
  }
  all.push_back(WordOption(
      "--by", "RSS", " (default: the one on which most can be saved)",
      {"peak", "end", "idle"},
      [&options](size_t i) { options.rank_by = kMeasures[i]; }));
  all.push_back(FormatOption({Format::kText, Format::kJson, Format::kCsv,
                              Format::kMarkdown, Format::kHtml},
                             options.format));
  all.push_back(OutputOption(options.output));
  all.push_back(
      Repeating({"DIR", "", "A saved experiment, or folders of snapshots",
                 "a folder", [&options](const std::string& text) {
                   options.sources.push_back(text);
                   return !text.empty();
                 }}));
  return all;
}

}  // namespace

Command CompareCommand() {
  const auto options = std::make_shared<CompareOptions>();
  return {
      .name = "compare",
      .summary = "Run a workload under several allocators and settings",
      .usage = "[OPTIONS] -- CMD [ARG...] | DIR...",
      .examples =
          {"heldmem compare -- ./job",
           "heldmem compare --arena-max 1,2,default --ready-port 8080 --load "
           "./load.sh -- ./server",
           "heldmem compare snapshots/pod-a snapshots/pod-b"},
      .options = AllOptions(*options),
      .program = &options->workload.command,
      .is_argument = IsSource,
      .run = [options] { return Compare(*options); }};
}

}  // namespace heldmem::cli

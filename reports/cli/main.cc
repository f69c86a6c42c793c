// The command line. This is the only file that includes CLI11, which is slow to
// compile.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <functional>
#include <new>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/parse.h"
#include "reports/cli/commands.h"
#include "reports/cli/output.h"
#include "reports/cli/source.h"
#include "reports/launch/preload.h"
#include "reports/util/error.h"
#include "reports/util/text.h"
#include "schema/format.h"

namespace heldmem::reports {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageFailure = 2;

// The library would ignore a shorter one.
constexpr uint64_t kShortestPeriodMillis = 10;

// Adds an option whose value goes to `accept`, and is refused if that says no.
CLI::Option* AddValue(CLI::App& app, const std::string& names,
                      const std::string& placeholder, const std::string& help,
                      const std::string& expected,
                      const std::function<bool(const std::string&)>& accept) {
  const auto take = [=](const std::string& value) {
    if (accept(value)) return;
    throw UsageError(names.substr(names.rfind(',') + 1) + ": expected " +
                     expected + ", not '" + value + "'");
  };
  return app.add_option_function<std::string>(names, take, help)
      ->type_name(placeholder)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

template <typename Value>
void AddChoice(CLI::App& app, const std::string& name,
               const std::string& placeholder, const std::string& help,
               const std::vector<std::pair<std::string_view, Value>>& choices,
               Value& result) {
  std::string list;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (i > 0) list += i + 1 < choices.size() ? ", " : " or ";
    list += choices[i].first;
  }
  AddValue(app, name, placeholder, list + help, list,
           [choices, &result](const std::string& text) {
             for (const auto& [word, value] : choices) {
               if (!EqualsIgnoringCase(word, Trim(text))) continue;
               result = value;
               return true;
             }
             return false;
           });
}

void AddBackend(CLI::App& app, std::string& backend) {
  std::vector<std::pair<std::string_view, std::string>> choices;
  choices.reserve(kBackends.size());
  for (const Backend& known : kBackends) {
    choices.emplace_back(known.name, known.name);
  }
  AddChoice(app, "--backend", "B", " (default: the program's own)", choices,
            backend);
}

void AddTimeout(CLI::App& app, int64_t& millis) {
  AddValue(app, "--timeout", "T",
           "How long to wait for the process (default: " +
               FormatDuration(kDefaultTimeoutMillis) + ")",
           "a duration such as 10s", [&millis](const std::string& text) {
             millis = static_cast<int64_t>(
                 std::min<uint64_t>(ParseMillis(text).value_or(0), INT32_MAX));
             return millis > 0;
           });
}

void AddPid(CLI::App& app, pid_t& pid) {
  AddValue(app, "PID", "", "The process", "a process id",
           [&pid](const std::string& text) {
             pid = ParsePid(Trim(text)).value_or(0);
             return pid != 0;
           })
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw)
      ->required();
}

CLI::App* AddRun(CLI::App& app, RunOptions& options) {
  CLI::App& run =
      *app.add_subcommand("run", "Profile a command, and report when it ends");
  run.usage("Usage: heldmem run [OPTIONS] [--] CMD [ARG...]");
  AddBackend(run, options.backend);
  AddValue(run, "--dir", "D",
           "Where snapshots go (default: $HELDMEM_DIR, or a private folder in "
           "the temporary directory)",
           "a folder", [&options](const std::string& text) {
             options.folder = text;
             return !text.empty();
           });
  AddValue(run, "--sample", "N",
           "Mean bytes between samples, or 'all' for exact figures (default: "
           "512K)",
           "a size such as 64K, or 'all'", [&options](const std::string& text) {
             options.sample = text;
             return ParseSampleInterval(text).has_value();
           });
  AddValue(run, "--every", "T", "Also take a snapshot this often",
           "a period of 10ms or more, such as 30s or 5m",
           [&options](const std::string& text) {
             options.every = text;
             return ParseMillis(text) >= kShortestPeriodMillis ||
                    ParseSwitch(text) == false;
           });
  run.footer(
      "Examples:\n"
      "  heldmem run -- python3 job.py\n"
      "  heldmem run --backend jemalloc --every 5m --dir snaps -- ./server");
  return &run;
}

CLI::App* AddEnv(CLI::App& app, EnvOptions& options) {
  CLI::App& env = *app.add_subcommand(
      "env", "Print the variables that turn the profiler on");
  env.usage("Usage: heldmem env [OPTIONS]");
  AddBackend(env, options.backend);
  env.footer("Example:\n  env $(heldmem env) ./server");
  return &env;
}

CLI::App* AddSnapshot(CLI::App& app, SnapshotOptions& options) {
  CLI::App& snapshot = *app.add_subcommand(
      "snapshot", "Have a process write a snapshot, and print its path");
  snapshot.usage("Usage: heldmem snapshot [OPTIONS] PID");
  AddPid(snapshot, options.pid);
  AddTimeout(snapshot, options.timeout_millis);
  snapshot.footer("Example:\n  cp \"$(heldmem snapshot 4242)\" before.pb.gz");
  return &snapshot;
}

CLI::App* AddTrim(CLI::App& app, TrimOptions& options) {
  CLI::App& trim = *app.add_subcommand(
      "trim", "Have a process's allocator give its free memory back");
  trim.usage("Usage: heldmem trim [OPTIONS] PID");
  AddPid(trim, options.pid);
  AddChoice<Format>(trim, "--format", "F", " (default: text)",
                    {{"text", Format::kText}, {"json", Format::kJson}},
                    options.format);
  AddTimeout(trim, options.timeout_millis);
  trim.footer("Example:\n  heldmem trim 4242");
  return &trim;
}

CLI::App* AddReport(CLI::App& app, ReportOptions& options) {
  CLI::App& report = *app.add_subcommand(
      "report", "Show who holds memory, in a snapshot or a process");
  report.usage("Usage: heldmem report [OPTIONS] FILE|DIR|PID");
  report
      .add_option("FILE|DIR|PID", options.source,
                  "A snapshot, the newest in a folder, or a live process")
      ->type_name("")
      ->required();
  std::vector<std::pair<std::string_view, View>> views;
  views.reserve(kViews.size());
  for (const ViewTraits& known : kViews) {
    views.emplace_back(known.name, known.view);
  }
  AddChoice(report, "--view", "V", " (default: held)", views, options.view);
  AddChoice<Format>(report, "--format", "F", " (default: text)",
                    {{"text", Format::kText},
                     {"json", Format::kJson},
                     {"collapsed", Format::kCollapsed},
                     {"pprof", Format::kPprof}},
                    options.format);
  AddValue(report, "-o,--output", "FILE", "Write here, not to standard output",
           "a file", [&options](const std::string& text) {
             options.output = text;
             return !text.empty();
           });
  AddValue(report, "--top", "N",
           "Rows of the text report, or 'all' (default: " +
               std::to_string(options.top) + ")",
           "a number from 1, or 'all'", [&options](const std::string& text) {
             options.top = EqualsIgnoringCase(text, "all")
                               ? SIZE_MAX
                               : ParseNumber(text).value_or(0);
             return options.top > 0;
           });
  report.add_flag("--stacks", options.whole_stacks,
                  "Show whole stacks in the text report, a frame to a line");
  report.add_flag(
      "--arenas", options.arenas,
      "Show every arena in the text report, and free memory by size");
  AddValue(report, "--debug-dir", "D",
           "Also look here for binaries and debug files; may be repeated",
           "a folder that exists",
           [&options](const std::string& text) {
             options.debug_folders.push_back(text);
             return IsFolder(text);
           })
      ->trigger_on_parse();
  AddTimeout(report, options.timeout_millis);
  report.footer(
      "Examples:\n"
      "  heldmem report 4242\n"
      "  heldmem report --stacks --top 3 snaps/\n"
      "  heldmem report --view allocated --format pprof -o out.pb.gz snaps/");
  return &report;
}

// Removes the command from the arguments of `heldmem run`, and returns it. It
// starts after "--" or at the first word that is neither flag nor value, and
// none of it may be read as ours.
std::vector<std::string> TakeCommand(const CLI::App& run,
                                     std::vector<std::string>& arguments) {
  size_t end = 1;
  while (end < arguments.size() && arguments[end] != "--" &&
         arguments[end].starts_with('-')) {
    const CLI::Option* option = run.get_option_no_throw(arguments[end++]);
    const bool takes_value = option && option->get_expected_min() > 0;
    if (takes_value && end < arguments.size() && arguments[end] != "--") ++end;
  }
  std::vector<std::string> command;
  const bool dashes = end < arguments.size() && arguments[end] == "--";
  for (size_t i = end + dashes; i < arguments.size(); ++i) {
    command.push_back(arguments[i]);
  }
  arguments.resize(end);
  return command;
}

int Print(const std::string& text) {
  Output output(STDOUT_FILENO);
  output.Write(text);
  output.Finish();
  return 0;
}

int Dispatch(std::vector<std::string> arguments) {
  CLI::App app("heldmem shows who holds a program's native memory.", "heldmem");
  app.get_formatter()->column_width(24);
  app.get_formatter()->right_column_width(56);
  app.get_formatter()->label("REQUIRED", "");
  app.get_formatter()->enable_footer_formatting(false);
  app.set_version_flag("--version",
                       std::string("heldmem ").append(kHeldmemVersion),
                       "Print the version and exit");
  app.usage("Usage: heldmem SUBCOMMAND [OPTIONS]");
  app.require_subcommand(0, 1);
  RunOptions run_options;
  EnvOptions env_options;
  SnapshotOptions snapshot_options;
  ReportOptions report_options;
  TrimOptions trim_options;
  const CLI::App* run = AddRun(app, run_options);
  const CLI::App* env = AddEnv(app, env_options);
  const CLI::App* snapshot = AddSnapshot(app, snapshot_options);
  const CLI::App* report = AddReport(app, report_options);
  const CLI::App* trim = AddTrim(app, trim_options);
  app.footer(
      "Examples:\n"
      "  heldmem run -- ./server          profile a command from start to end\n"
      "  env $(heldmem env) ./server &    or leave the profiler on,\n"
      "  heldmem report $!                and ask at any time\n\n"
      "`heldmem SUBCOMMAND --help` lists a subcommand's options.");

  if (!arguments.empty() && arguments[0] == "run") {
    run_options.command = TakeCommand(*run, arguments);
  }
  try {
    std::ranges::reverse(arguments);  // As CLI11 wants them.
    app.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    return Print(app.help());
  } catch (const CLI::CallForVersion&) {
    return Print(app.version() + "\n");
  } catch (const CLI::ExtrasError&) {
    throw UsageError("unexpected argument '" + app.remaining(true).front() +
                     "' (see --help)");
  } catch (const CLI::ParseError& error) {
    throw UsageError(std::string(error.what()) + " (see --help)");
  }

  if (run->parsed()) {
    if (run_options.command.empty()) {
      throw UsageError("run needs a command, as in `heldmem run -- ./server`");
    }
    return RunCommand(run_options);
  }
  if (env->parsed()) return EnvCommand(env_options);
  if (snapshot->parsed()) return SnapshotCommand(snapshot_options);
  if (report->parsed()) return ReportCommand(report_options);
  if (trim->parsed()) return TrimCommand(trim_options);
  throw UsageError("expected run, env, snapshot, report or trim (see --help)");
}

int Main(int argc, char** argv) {
  try {
    return Dispatch({argv + std::min(argc, 1), argv + argc});
  } catch (const UsageError& error) {
    Tell(error.what());
    return kUsageFailure;
  } catch (const std::bad_alloc&) {
    Tell("out of memory");
  } catch (const std::exception& error) {
    Tell(error.what());
  }
  return kFailure;
}

}  // namespace
}  // namespace heldmem::reports

int main(int argc, char** argv) { return heldmem::reports::Main(argc, argv); }

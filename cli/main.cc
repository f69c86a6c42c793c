// The command line. This is the only file that includes CLI11, which is slow to
// compile.

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <new>
#include <string>
#include <vector>

#include <nss.h>
#include "cli/commands.h"
#include "cli/common/output.h"
#include "schema/format.h"
#include "util/error.h"

namespace heldmem::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageFailure = 2;

void AddOption(CLI::App& app, const Option& option) {
  const auto take = [&option](const std::string& value) {
    if (option.accept(value)) return;
    throw UsageError(option.names.substr(option.names.rfind(',') + 1) +
                     ": expected " + option.expected + ", not '" + value + "'");
  };
  if (!option.IsArgument() && option.placeholder.empty()) {
    app.add_flag_callback(option.names, [take] { take(""); }, option.help);
    return;
  }
  CLI::Option* added = nullptr;
  if (option.repeats) {
    added = app.add_option_function<std::vector<std::string>>(
        option.names,
        [take](const std::vector<std::string>& values) {
          std::ranges::for_each(values, take);
        },
        option.help);
    added->allow_extra_args(option.IsArgument());
  } else {
    added =
        app.add_option_function<std::string>(option.names, take, option.help);
    if (!option.IsArgument()) added->take_last();
  }
  added->type_name(option.placeholder)->required(option.required);
}

void AddCommand(CLI::App& app, const Command& command) {
  CLI::App& added = *app.add_subcommand(command.name, command.summary);
  added.usage("Usage: heldmem " + command.name + " " + command.usage);
  for (const Option& option : command.options) AddOption(added, option);
  std::string footer = command.examples.size() == 1 ? "Example:" : "Examples:";
  for (const std::string& example : command.examples) {
    footer += "\n  " + example;
  }
  added.footer(footer);
}

// Removes the command from the arguments of the likes of `heldmem run`, and
// returns it. It starts after "--" or at the first word that is neither flag
// nor value, and none of it may be read as ours.
std::vector<std::string> TakeCommand(const Command& ours, const CLI::App& run,
                                     std::vector<std::string>& arguments) {
  size_t end = 1;
  while (end < arguments.size() && arguments[end] != "--" &&
         (arguments[end].starts_with('-') ||
          (ours.is_argument && ours.is_argument(arguments[end])))) {
    const std::string& word = arguments[end++];
    const CLI::Option* option =
        word.starts_with('-') ? run.get_option_no_throw(word) : nullptr;
    const bool takes_value = option && option->get_expected_min() > 0;
    if (takes_value && end < arguments.size() && arguments[end] != "--") ++end;
  }
  const bool dashes = end < arguments.size() && arguments[end] == "--";
  std::vector<std::string> command(
      arguments.begin() + static_cast<ptrdiff_t>(end + dashes),
      arguments.end());
  arguments.resize(end);
  return command;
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
  const std::vector<Command> commands = AllCommands();
  for (const Command& command : commands) AddCommand(app, command);
  app.footer(
      "Examples:\n"
      "  heldmem run -- ./server          profile a command from start to end\n"
      "  env $(heldmem env) ./server &    or leave the profiler on,\n"
      "  heldmem report $!                and ask at any time\n\n"
      "`heldmem SUBCOMMAND --help` lists a subcommand's options.");

  for (const Command& command : commands) {
    if (command.program && !arguments.empty() && arguments[0] == command.name) {
      *command.program =
          TakeCommand(command, *app.get_subcommand(command.name), arguments);
    }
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

  std::string names;
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
    names += (names.empty() ? "" : ", ") + command.name;
  }
  throw UsageError("expected one of " + names + " (see --help)");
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
}  // namespace heldmem::cli

int main(int argc, char** argv) {
  // Any other source of names is a module of the system's libc, and not of
  // ours.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  return heldmem::cli::Main(argc, argv);
}

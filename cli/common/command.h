// Describes a subcommand as plain data, for the parser, the help and the
// manual.

#ifndef HELDMEM_CLI_COMMON_COMMAND_H_
#define HELDMEM_CLI_COMMON_COMMAND_H_

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/snapshot/view.h"

namespace heldmem::cli {

// Takes a value, or says that it is not acceptable.
using Accept = std::function<bool(const std::string&)>;

struct Option {
  std::string names;        // "-o,--output"; without a dash, an argument.
  std::string placeholder;  // Empty for a flag, and for an argument.
  std::string help;
  std::string expected;  // Completes "expected ...", when a value is refused.
  Accept accept;
  std::vector<std::string> choices = {};
  // Every value is accepted in turn. Otherwise an option's last value wins.
  bool repeats = false;
  bool required = false;

  bool IsArgument() const { return !names.starts_with('-'); }
};

inline Option Repeating(Option option) {
  option.repeats = true;
  return option;
}

// `more` goes after `options`.
inline std::vector<Option> Concatenated(std::vector<Option> options,
                                        const std::vector<Option>& more) {
  options.insert(options.end(), more.begin(), more.end());
  return options;
}

struct Command {
  std::string name;
  std::string summary;
  std::string usage;  // What follows "heldmem NAME".
  std::vector<std::string> examples;
  std::vector<Option> options;
  // If set, receives the program to run and its arguments: what follows "--",
  // or starts at the first word that is not ours.
  std::vector<std::string>* program = nullptr;
  // If set, tells the words before any "--" that are ours, not the program's.
  std::function<bool(const std::string&)> is_argument = nullptr;
  // Owns what the options write to. Returns the exit status, or throws Error.
  std::function<int()> run;
};

inline constexpr int64_t kDefaultTimeoutMillis = 30'000;

// For one process, given a --timeout that is 0 unless the user set it.
inline int64_t TimeoutOrDefault(int64_t millis) {
  return millis == 0 ? kDefaultTimeoutMillis : millis;
}

enum class Format { kText, kJson, kCollapsed, kPprof, kHtml, kCsv, kMarkdown };

// Each of these writes to its last parameter, which must outlive it.
Option FlagOption(std::string names, std::string help, bool& result);
Option TextOption(std::string names, std::string placeholder, std::string help,
                  std::string expected, std::string& result);
Option DurationOption(std::string names, std::string help, int64_t& millis);
Option OutputOption(std::string& path);
Option TimeoutOption(int64_t& millis);
Option BackendOption(std::string& backend);
Option SampleOption(std::string& interval);
Option EveryOption(std::string& period);
Option PidArgument(pid_t& pid);
Option ViewOption(reports::View& view);
Option TopOption(size_t& rows);
Option DebugFolderOption(std::vector<std::string>& folders);
Option OwnOption(reports::Naming& naming);
Option SkipOption(reports::Naming& naming);
// The first of `formats` is the default, kText.
Option FormatOption(const std::vector<Format>& formats, Format& result);

// The help is the list of `words`, then `note`. `choose` gets a word's index.
Option WordOption(std::string names, std::string placeholder,
                  const std::string& note,
                  const std::vector<std::string_view>& words,
                  const std::function<void(size_t)>& choose);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMMON_COMMAND_H_

#include "cli/common/command.h"

#include <algorithm>
#include <array>

#include "base/parse.h"
#include "process/launch/preload.h"
#include "process/proc.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::cli {

Option FlagOption(std::string names, std::string help, bool& result) {
  return {std::move(names), "", std::move(help), "",
          [&result](const std::string&) { return result = true; }};
}

Option TextOption(std::string names, std::string placeholder, std::string help,
                  std::string expected, std::string& result) {
  return {std::move(names), std::move(placeholder), std::move(help),
          std::move(expected), [&result](const std::string& text) {
            result = text;
            return !text.empty();
          }};
}

Option DurationOption(std::string names, std::string help, int64_t& millis) {
  return {std::move(names), "T", std::move(help), "a duration such as 10s",
          [&millis](const std::string& text) {
            millis = static_cast<int64_t>(
                std::min<uint64_t>(ParseMillis(text).value_or(0), INT32_MAX));
            return millis > 0;
          }};
}

Option OutputOption(std::string& path) {
  return TextOption("-o,--output", "FILE", "Write here, not to standard output",
                    "a file", path);
}

Option TimeoutOption(int64_t& millis) {
  return DurationOption("--timeout",
                        "How long to wait for the process (default: " +
                            FormatDuration(kDefaultTimeoutMillis) + ")",
                        millis);
}

Option BackendOption(std::string& backend) {
  std::vector<std::pair<std::string_view, std::string>> choices;
  choices.reserve(process::kBackends.size());
  for (const process::Backend& known : process::kBackends) {
    choices.emplace_back(known.name, known.name);
  }
  return ChoiceOption("--backend", "B", " (default: the program's own)",
                      choices, backend);
}

Option PidArgument(pid_t& pid) {
  return {.names = "PID",
          .placeholder = "",
          .help = "The process",
          .expected = "a process id",
          .accept =
              [&pid](const std::string& text) {
                pid = process::ParsePid(Trim(text)).value_or(0);
                return pid != 0;
              },
          .required = true};
}

Option ViewOption(reports::View& view) {
  std::vector<std::pair<std::string_view, reports::View>> views;
  views.reserve(reports::kViews.size());
  for (const reports::ViewTraits& known : reports::kViews) {
    views.emplace_back(known.name, known.view);
  }
  return ChoiceOption("--view", "V", " (default: held)", views, view);
}

Option TopOption(size_t& rows) {
  return {"--top", "N", "Rows of text, or 'all' (default: what fits a screen)",
          "a number from 1, or 'all'", [&rows](const std::string& text) {
            rows = EqualsIgnoringCase(text, "all")
                       ? SIZE_MAX
                       : ParseNumber(text).value_or(0);
            return rows > 0;
          }};
}

Option DebugFolderOption(std::vector<std::string>& folders) {
  return {
      .names = "--debug-dir",
      .placeholder = "D",
      .help = "Also look here for binaries and debug files; may be repeated",
      .expected = "a folder that exists",
      .accept =
          [&folders](const std::string& text) {
            folders.push_back(text);
            return IsFolder(text);
          },
      .repeats = true};
}

Option FormatOption(const std::vector<Format>& formats, Format& result) {
  constexpr std::array<std::string_view, 5> kNames = {
      "text", "json", "collapsed", "pprof", "html"};
  std::vector<std::pair<std::string_view, Format>> choices;
  choices.reserve(formats.size());
  for (const Format format : formats) {
    choices.emplace_back(kNames.at(static_cast<size_t>(format)), format);
  }
  return ChoiceOption("--format", "F",
                      " (default: " + std::string(choices[0].first) + ")",
                      choices, result);
}

Option WordOption(std::string names, std::string placeholder,
                  const std::string& note, std::vector<std::string> words,
                  const std::function<void(size_t)>& choose) {
  std::string list;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) list += i + 1 < words.size() ? ", " : " or ";
    list += words[i];
  }
  const auto accept = [words, choose](const std::string& text) {
    for (size_t i = 0; i < words.size(); ++i) {
      if (!EqualsIgnoringCase(words[i], Trim(text))) continue;
      choose(i);
      return true;
    }
    return false;
  };
  return {std::move(names), std::move(placeholder), list + note, list,
          accept,           std::move(words)};
}

}  // namespace heldmem::cli

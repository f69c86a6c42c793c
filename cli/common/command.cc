#include "cli/common/command.h"

#include <algorithm>
#include <array>

#include "base/parse.h"
#include "process/launch/preload.h"
#include "process/proc.h"
#include "util/file.h"
#include "util/lists.h"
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
                            FormatDuration(kDefaultTimeoutMillis) +
                            ", and less for one of many)",
                        millis);
}

Option BackendOption(std::string& backend) {
  return WordOption(
      "--backend", "B", " (default: the program's own)",
      Map(process::kBackends, &process::Backend::name),
      [&backend](size_t i) { backend = process::kBackends[i].name; });
}

Option PidArgument(pid_t& pid) {
  return {.names = "PID",
          .placeholder = "",
          .help = "The process",
          .expected = "a process id",
          .accept = [&pid](const std::string& text) {
            pid = process::ParsePid(Trim(text)).value_or(0);
            return pid != 0;
          }};
}

Option SampleOption(std::string& interval) {
  return {
      "--sample", "N",
      "Mean bytes between samples, or 'all' for exact figures (default: 512K)",
      "a size such as 64K, or 'all'", [&interval](const std::string& text) {
        interval = Trim(text);
        return ParseSampleInterval(text).has_value();
      }};
}

Option EveryOption(std::string& period) {
  static constexpr uint64_t kShortestMillis =
      10;  // The library would ignore less.
  return {"--every", "T", "Also take a snapshot this often",
          "a period of 10ms or more, such as 30s or 5m",
          [&period](const std::string& text) {
            period = Trim(text);
            return ParseMillis(text) >= kShortestMillis ||
                   ParseSwitch(text) == false;
          }};
}

Option ViewOption(reports::View& view) {
  return WordOption("--view", "V", " (default: held)",
                    Map(reports::kViews, &reports::ViewTraits::name),
                    [&view](size_t i) { view = reports::kViews[i].view; });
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
  return Repeating(
      {"--debug-dir", "D",
       "Also look here for binaries and debug files; may be repeated",
       "a folder that exists", [&folders](const std::string& text) {
         folders.push_back(text);
         return IsFolder(text);
       }});
}

Option OwnOption(reports::Naming& naming) {
  return Repeating({"--own", "PREFIX",
                    "Your code, by the start of a function, library or source "
                    "path; may be repeated",
                    "the start of a name or path",
                    [&naming](const std::string& text) {
                      naming.own.push_back(text);
                      return !text.empty();
                    }});
}

Option SkipOption(reports::Naming& naming) {
  return Repeating({"--skip", "NAME",
                    "A function or library that only allocates for its "
                    "callers; may be repeated",
                    "a name, which may end in *",
                    [&naming](const std::string& text) {
                      naming.skip.push_back(text);
                      return !text.empty();
                    }});
}

Option FormatOption(const std::vector<Format>& formats, Format& result) {
  static constexpr std::string_view kNames[] = {
      "text", "json", "collapsed", "pprof", "html", "csv", "markdown"};
  return WordOption(
      "--format", "F", " (default: text)",
      Map(formats, [](Format f) { return kNames[static_cast<size_t>(f)]; }),
      [formats, &result](size_t i) { result = formats[i]; });
}

Option WordOption(std::string names, std::string placeholder,
                  const std::string& note,
                  const std::vector<std::string_view>& words,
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
  return {std::move(names), std::move(placeholder),      list + note, list,
          accept,           {words.begin(), words.end()}};
}

}  // namespace heldmem::cli

#include "cli/common/from_proc.h"

#include <array>
#include <string_view>
#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "util/text.h"

namespace heldmem::cli {

std::string DescribeFromProc(const process::Target& target) {
  const std::string text = process::ReadProc(target.pid(), "status");
  const auto number = [&](std::string_view key) {
    for (const std::string_view line : Split(text, "\n")) {
      const std::vector<std::string_view> words = Split(line, ": \t");
      if (words.size() > 1 && words[0] == key) {
        return ParseNumber(words[1]).value_or(0);
      }
    }
    return uint64_t{0};
  };
  const uint64_t resident = number("VmRSS") << 10;
  if (resident == 0) return "";
  std::string page = fmt::format(
      "{} (pid {})  not profiled  up {}  {} resident, at most {}  "
      "{}\n\nResident memory, from /proc alone\n",
      Printable(process::ParseStatus(text).name), target.pid(),
      FormatDuration(process::AgeMillis(process::ReadStat(target.pid()))),
      FormatSize(resident), FormatSize(number("VmHWM") << 10),
      FormatCount(number("Threads"), "thread"));
  constexpr std::array<std::pair<std::string_view, std::string_view>, 3>
      kParts = {{{"RssAnon", "heaps, stacks and other anonymous"},
                 {"RssShmem", "shared memory"},
                 {"RssFile", "code and files"}}};
  for (const auto& [key, label] : kParts) {
    const uint64_t bytes = number(key) << 10;
    if (bytes > 0) {
      page += fmt::format("  {:<34} {:>8} {:>5}\n", label, FormatSize(bytes),
                          reports::Percent(bytes, resident));
    }
  }
  if (const uint64_t swapped = number("VmSwap") << 10) {
    page += fmt::format("Besides, {} is swapped out.\n", FormatSize(swapped));
  }
  return page + fmt::format(
                    "\nThat cannot tell a leak from retention, or say whose it "
                    "is. `heldmem attach {}` can.\n",
                    target.pid());
}

}  // namespace heldmem::cli

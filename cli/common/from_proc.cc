#include "cli/common/from_proc.h"

#include <utility>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "util/text.h"

namespace heldmem::cli {

std::string DescribeFromProc(const process::Target& target) {
  const process::ProcessStatus status =
      process::ReadStatus(std::to_string(target.pid()));
  const uint64_t resident = status.resident.value_or(0);
  if (resident == 0) return "";
  std::string page = fmt::format(
      "{} (pid {})  not profiled  up {}  {} resident, at most {}  "
      "{}\n\nResident memory, from /proc alone\n",
      Printable(status.name), target.pid(),
      FormatDuration(process::AgeMillis(process::ReadStat(target.pid()))),
      FormatSize(resident), FormatSize(status.peak_resident.value_or(0)),
      FormatCount(status.threads, "thread"));
  for (const auto& [bytes, label] :
       {std::pair(status.anonymous, "heaps, stacks and other anonymous"),
        {status.shared, "shared memory"},
        {status.files, "code and files"}}) {
    if (bytes > 0) {
      page += fmt::format("  {:<34} {:>8} {:>5}\n", label, FormatSize(bytes),
                          reports::Percent(bytes, resident));
    }
  }
  if (status.swapped > 0) {
    page += fmt::format("Besides, {} is swapped out.\n",
                        FormatSize(status.swapped));
  }
  return page + fmt::format(
                    "\nThat cannot tell a leak from retention, or say whose it "
                    "is. `heldmem attach {}` can.\n",
                    target.pid());
}

}  // namespace heldmem::cli

#include "process/tree.h"

#include <unistd.h>

#include <algorithm>
#include <string>

#include "process/proc.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {
namespace {

// The sum of the numbers on the lines that start with the word `key`.
std::optional<uint64_t> SumOf(std::string_view text, std::string_view key) {
  std::optional<uint64_t> sum;
  for (const std::string_view line : Split(text, "\n")) {
    if (!line.starts_with(key)) continue;
    const std::vector<std::string_view> words = Split(line, " \t");
    if (words.size() < 2 || words[0] != key) continue;
    sum = sum.value_or(0) + ParseNumber(words[1]).value_or(0);
  }
  return sum;
}

// A main thread that has ended before the others shows no memory. Returns the
// folder of a thread that does, or nothing for a zombie.
std::string FindMemory(pid_t pid, ProcessStatus& status) {
  std::string folder = std::to_string(pid);
  status = ReadStatus(folder);
  if (status.resident) return folder;
  folder += "/task/";
  for (const std::string& thread : ListFolder("/proc/" + folder)) {
    status = ReadStatus(folder + thread);
    if (status.resident) return folder + thread;
  }
  return "";
}

}  // namespace

std::optional<Share> ReadShare(pid_t pid) {
  ProcessStatus status;
  const std::string folder = FindMemory(pid, status);
  if (folder.empty()) return std::nullopt;
  std::string text = ReadProc(folder + "/smaps_rollup");
  if (text.empty()) text = ReadProc(folder + "/smaps");
  if (!SumOf(text, "Pss:")) return std::nullopt;
  const auto bytes = [&](std::string_view key) {
    return SumOf(text, key).value_or(0) << 10;
  };
  return Share{.resident = bytes("Rss:"),
               .pss = bytes("Pss:"),
               .unshared = bytes("Private_Clean:") + bytes("Private_Dirty:"),
               .anonymous_pss = SumOf(text, "Pss_Anon:")
                                    ? std::optional(bytes("Pss_Anon:"))
                                    : std::nullopt};
}

std::vector<pid_t> DescendantsOf(pid_t root) {
  std::vector<pid_t> found = {root};
  for (size_t i = 0; i < found.size(); ++i) {
    const std::string threads = std::to_string(found[i]) + "/task/";
    for (const std::string& thread : ListFolder("/proc/" + threads)) {
      const std::string children = ReadProc(threads + thread + "/children");
      for (const std::string_view child : Split(children, " \n")) {
        if (const auto pid = ParseNumber(child)) {
          found.push_back(static_cast<pid_t>(*pid));
        }
      }
    }
  }
  found.erase(found.begin());
  return found;
}

TreeMemory MeasureDescendants(pid_t root) {
  TreeMemory memory;
  std::map<pid_t, std::string> folders;
  for (const pid_t pid : DescendantsOf(root)) {
    ProcessStatus status;
    const std::string folder = FindMemory(pid, status);
    if (folder.empty()) continue;
    folders[pid] = folder;
    memory.resident[pid] = *status.resident;
    memory.total = std::max(memory.total, memory.resident[pid]);
    memory.highest_mark =
        std::max(memory.highest_mark, status.peak_resident.value_or(0));
  }
  if (folders.size() < 2) return memory;
  uint64_t shared_out = 0;
  for (const auto& [pid, folder] : folders) {
    if (const std::optional<Share> share = ReadShare(pid)) {
      shared_out += share->pss;
    } else {
      // It has ended, which gives 0, or hides its maps from us.
      shared_out += ReadStatus(folder).resident.value_or(0);
    }
  }
  memory.total = std::max(memory.total, shared_out);
  return memory;
}

double CpuSecondsOfDescendants(pid_t root) {
  uint64_t ticks = ReadStat(root).reaped_ticks;
  for (const pid_t pid : DescendantsOf(root)) {
    const ProcessStat stat = ReadStat(pid);
    ticks += stat.own_ticks + stat.reaped_ticks;
  }
  return static_cast<double>(ticks) / static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::optional<uint64_t> CountMemoryKills() {
  return SumOf(ReadProc("vmstat"), "oom_kill");
}

}  // namespace heldmem::process

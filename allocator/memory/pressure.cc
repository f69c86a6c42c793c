#include "allocator/memory/pressure.h"

#include <algorithm>

#include "base/file.h"
#include "base/lines.h"
#include "base/text.h"

namespace heldmem {

std::optional<Pressure> PressureReader::Read(std::string_view proc,
                                             uint64_t chosen_limit) {
  Pressure pressure = {};
  pressure.limit = chosen_limit;
  uint64_t charged = 0;
  if (chosen_limit == 0) {
    const std::optional<CgroupFigures> cgroup = cgroup_.Read(proc);
    if (!cgroup || !cgroup->limit) return std::nullopt;
    pressure.limit = *cgroup->limit;
    pressure.kills = true;
    pressure.used = cgroup->unreclaimable;
    pressure.all_processes = cgroup->anonymous;
    charged = cgroup->usage;
  }

  uint64_t resident = 0, anonymous = 0, files = 0, writable = 0;
  ForEachLine(File::Open(Text<1100>(proc, "/status").c_str()),
              [&](std::string_view line) {
                const std::string_view key = TakeField(line, ":");
                const uint64_t number = LeadingNumber(SkipSpaces(line));
                if (key == "VmRSS") resident = number << 10;
                if (key == "RssAnon") anonymous = number << 10;
                if (key == "RssFile") files = number << 10;
                if (key == "VmData") writable = number << 10;
                if (key == "Threads") pressure.threads = number;
              });
  if (resident == 0) return std::nullopt;
  // The kernel's breakdown can be 2 s old, above all an ancestor's. Its total
  // and the process's own figures are current.
  pressure.used = std::max(pressure.used, std::min(anonymous, charged));
  pressure.own = resident - std::min(resident, files);
  if (chosen_limit != 0) pressure.used = pressure.all_processes = pressure.own;
  pressure.untouched = writable - std::min(writable, pressure.own);

  return pressure;
}

}  // namespace heldmem

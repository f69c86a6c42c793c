#include "process/proc.h"

#include <fcntl.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/parse.h"
#include "schema/attach.h"
#include "schema/request_mark.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/text.h"

namespace heldmem::process {

std::string ReadProc(const std::string& path) {
  constexpr size_t kMaxBytes = 1 << 30;
  const Descriptor file(open(("/proc/" + path).c_str(), O_RDONLY | O_CLOEXEC));
  return ReadUpTo(file, kMaxBytes).value_or("");
}

ProcessStat ParseStat(std::string_view text) {
  // Counted from after the name, which may hold anything.
  enum Field {
    kState = 0,
    kParent = 1,
    kReapedFaults = 8,
    kOwn = 11,
    kReaped = 13,
    kThreads = 17,
    kStart = 19
  };
  const std::vector<std::string_view> fields =
      Split(text.substr(text.rfind(')') + 1), " ");
  if (fields.size() <= kStart) return {};
  const auto number = [&fields](size_t field) {
    return ParseNumber(fields[field]).value_or(0);
  };
  const bool is_zombie = fields[kState] == "Z" || fields[kState] == "X";
  return {.is_alive = !is_zombie || number(kThreads) > 1,
          .parent = static_cast<pid_t>(number(kParent)),
          .has_reaped = number(kReapedFaults) > 0,
          .own_ticks = number(kOwn) + number(kOwn + 1),
          .reaped_ticks = number(kReaped) + number(kReaped + 1),
          .start_ticks = number(kStart)};
}

uint64_t AgeMillis(const ProcessStat& stat) {
  const uint64_t start = stat.start_ticks * 1000 / sysconf(_SC_CLK_TCK);
  const auto now = static_cast<uint64_t>(NowMillis(CLOCK_BOOTTIME));
  return now - std::min(now, start);
}

ProcessStatus ParseStatus(std::string_view text) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : Split(text, "\n")) {
    const size_t colon = line.find(':');
    values[line.substr(0, colon)] = Trim(line.substr(colon + 1));
  }
  const auto number = [&](std::string_view key, int base = 10) {
    return ParseNumber(values[key].substr(0, values[key].find(' ')), base);
  };
  const auto bytes = [&](std::string_view key) {
    const std::optional<uint64_t> kib = number(key);
    return kib ? std::optional(*kib << 10) : kib;
  };
  const std::string_view pids =
      values[values.contains("NStgid") ? "NStgid" : "Tgid"];
  return {
      .name = std::string(values["Name"]),
      .state = values["State"].empty() ? '?' : values["State"][0],
      .thread_group = ParsePid(values["Tgid"]).value_or(0),
      .caught_signals = number("SigCgt", 16),
      .blocked_signals = number("SigBlk", 16).value_or(0),
      .tracer = ParsePid(values["TracerPid"]).value_or(0),
      .own_pid = ParsePid(pids.substr(pids.rfind('\t') + 1)).value_or(0),
      .seccomp_mode = number("Seccomp").value_or(0),
      .seccomp_filters = number("Seccomp_filters"),
      .has_shadow_stack = ContainsAny(values["x86_Thread_features"], {"shstk"}),
      .user_ids = std::string(values["Uid"]),
      .resident = bytes("VmRSS"),
      .peak_resident = bytes("VmHWM"),
      .anonymous = bytes("RssAnon").value_or(0),
      .shared = bytes("RssShmem").value_or(0),
      .files = bytes("RssFile").value_or(0),
      .swapped = bytes("VmSwap").value_or(0),
      .threads = number("Threads").value_or(0)};
}

uid_t ProcessStatus::EffectiveUser() const {
  const std::vector<std::string_view> ids = Split(user_ids, " \t");
  return static_cast<uid_t>(ids.size() > 1 ? ParseNumber(ids[1]).value_or(0)
                                           : 0);
}

bool MapsHavePreload(std::string_view maps) {
  return MapsHaveRequestMark(maps) ||
         std::ranges::any_of(Split(maps, "\n"), [](std::string_view line) {
           const std::vector<std::string_view> fields = Split(line, " ");
           // Mapped as code: a program that merely reads the file does not
           // count.
           return fields.size() > 5 &&
                  fields[1].find('x') != std::string_view::npos &&
                  BaseName(line).starts_with("libheldmem") &&
                  !BaseName(line).starts_with(attach::kLibraryStem);
         });
}

bool MapsHaveRequestMark(std::string_view maps) {
  const std::string mark = std::string(" /memfd:") + request::kMarkName;
  return maps.find(mark) != std::string_view::npos;
}

std::optional<pid_t> ParsePid(std::string_view text) {
  const uint64_t number = ParseNumber(text).value_or(0);
  if (number == 0 || number > std::numeric_limits<pid_t>::max()) {
    return std::nullopt;
  }
  return static_cast<pid_t>(number);
}

}  // namespace heldmem::process

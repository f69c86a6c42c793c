// The command's only parsers of /proc/PID/stat and status. A process may end at
// any time, so a file that is missing or cut gives defaults, never an error.

#ifndef HELDMEM_PROCESS_PROC_H_
#define HELDMEM_PROCESS_PROC_H_

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace heldmem::process {

// The file /proc/`path`; empty if it cannot be read.
std::string ReadProc(const std::string& path);

inline std::string ReadProc(pid_t pid, const char* entry) {
  return ReadProc(std::to_string(pid) + "/" + entry);
}

// The parts of /proc/PID/stat that matter here. Times are in clock ticks.
struct ProcessStat {
  bool is_alive = false;  // Some thread of it is.
  pid_t parent = 0;
  bool has_reaped = false;  // It has waited for some child.
  uint64_t own_ticks = 0;
  uint64_t reaped_ticks = 0;  // Of the children that it has waited for.
  uint64_t start_ticks = 0;   // Since the machine started.
};

ProcessStat ParseStat(std::string_view text);

inline ProcessStat ReadStat(pid_t pid) {
  return ParseStat(ReadProc(pid, "stat"));
}

uint64_t AgeMillis(const ProcessStat& stat);

// The parts of /proc/PID/status that matter here.
struct ProcessStatus {
  std::string name;
  char state = '?';
  pid_t thread_group = 0;
  std::optional<uint64_t> caught_signals;  // gVisor does not say.
  uint64_t blocked_signals = 0;
  pid_t tracer = 0;
  pid_t own_pid = 0;  // In its innermost namespace.
  uint64_t seccomp_mode = 0;
  std::optional<uint64_t> seccomp_filters;  // From Linux 5.9.
  bool has_shadow_stack = false;
  std::string user_ids;  // Real, effective, saved and for files.
  // In bytes. A zombie has neither.
  std::optional<uint64_t> resident;
  std::optional<uint64_t> peak_resident;
  uint64_t anonymous = 0, shared = 0, files = 0, swapped = 0;
  uint64_t threads = 0;

  uid_t EffectiveUser() const;
  bool Catches(int signal) const {
    return (caught_signals.value_or(0) >> (signal - 1) & 1) != 0;
  }
};

ProcessStatus ParseStatus(std::string_view text);

// `folder` is under /proc, as "12" or "12/task/13".
inline ProcessStatus ReadStatus(const std::string& folder) {
  return ParseStatus(ReadProc(folder + "/status"));
}

// Whether the text of /proc/PID/maps has the preload in it, or heldmem
// attached.
bool MapsHavePreload(std::string_view maps);

// Likewise for the mark that stands in for SigCgt; see schema/request_mark.h.
bool MapsHaveRequestMark(std::string_view maps);

// Nothing unless all of `text` is a number that could be a process id.
std::optional<pid_t> ParsePid(std::string_view text);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_PROC_H_

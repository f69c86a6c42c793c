// Reads the files of /proc.

#ifndef HELDMEM_PROCESS_PROC_H_
#define HELDMEM_PROCESS_PROC_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>

namespace heldmem::reports {

// The file /proc/`path`; empty if it cannot be read.
std::string ReadProc(const std::string& path);

// The parts of /proc/PID/stat that matter here. Times are in clock ticks.
struct ProcessStat {
  bool is_alive = false;  // Some thread of it is.
  uint64_t own_ticks = 0;
  uint64_t reaped_ticks = 0;  // Of the children that it has waited for.
  uint64_t start_ticks = 0;   // Since the machine started.
};

ProcessStat ParseStat(std::string_view text);

inline ProcessStat ReadStat(pid_t pid) {
  return ParseStat(ReadProc(std::to_string(pid) + "/stat"));
}

}  // namespace heldmem::reports

#endif  // HELDMEM_PROCESS_PROC_H_

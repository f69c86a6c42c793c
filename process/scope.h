// Lists the processes that make up a service, from /proc. It signals none, and
// leaves out those that end meanwhile.

#ifndef HELDMEM_PROCESS_SCOPE_H_
#define HELDMEM_PROCESS_SCOPE_H_

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "process/proc.h"

namespace heldmem::process {

struct Scope {
  enum class Kind {
    kTree,    // `pid` and its descendants.
    kName,    // All that are called `name`.
    kCgroup,  // All in the memory cgroup of `pid`, or beneath it.
    kAll,     // All but the caller.
  };
  Kind kind = Kind::kAll;
  pid_t pid = 0;
  std::string name = {};
};

struct ListedProcess {
  pid_t pid = 0;
  std::string name;
  ProcessStat stat;
  uint64_t resident = 0;
  // Whether it answers requests, as far as /proc tells, and we may send them.
  bool is_profiled = false;
};

// Oldest first. Throws Error if the scope's `pid` is no process.
std::vector<ListedProcess> ListProcesses(const Scope& scope);

// Its path, which ends in a slash; or empty.
std::string MemoryCgroupOf(pid_t pid);

// By its name for the kernel, or its first argument.
bool IsNamed(pid_t pid, std::string_view name);

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_SCOPE_H_

// Measures the descendants of a process, from /proc. It signals none, and
// leaves out those that end meanwhile.

#ifndef HELDMEM_PROCESS_TREE_H_
#define HELDMEM_PROCESS_TREE_H_

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

namespace heldmem::process {

// Parents come before their children.
std::vector<pid_t> DescendantsOf(pid_t root);

// A process's resident bytes, by how they are shared.
struct Share {
  uint64_t resident = 0;
  uint64_t pss = 0;  // Each page divided by the processes that map it.
  uint64_t unshared = 0;
  std::optional<uint64_t> anonymous_pss;  // From Linux 5.3.
};

// Nothing if it has ended, or hides its maps from us. It holds up the process's
// calls of mmap for about 6 ms a GiB.
std::optional<Share> ReadShare(pid_t pid);

struct TreeMemory {
  std::map<pid_t, uint64_t> resident;  // Of each live process.
  // The RSS of a single process. Of several, the sum of their PSS, so that
  // shared pages count once; but no less than the largest RSS, since PSS also
  // shares libraries out among unrelated processes.
  uint64_t total = 0;
  uint64_t highest_mark = 0;  // The largest peak RSS of any one.
};

TreeMemory MeasureDescendants(pid_t root);

// Of the descendants, living and reaped.
double CpuSecondsOfDescendants(pid_t root);

// How many processes the kernel has killed for memory since it started.
std::optional<uint64_t> CountMemoryKills();

}  // namespace heldmem::process

#endif  // HELDMEM_PROCESS_TREE_H_

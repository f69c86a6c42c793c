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

// Picks out the snapshots that one `heldmem run` left in its folder.

#ifndef HELDMEM_CLI_RUN_SNAPSHOTS_H_
#define HELDMEM_CLI_RUN_SNAPSHOTS_H_

#include <sys/types.h>
#include <cstdint>
#include <string>
#include <vector>
#include "process/launch/run_folder.h"
#include "reports/snapshot/figures.h"

namespace heldmem::cli {

// The last snapshot of one process.
struct LastSnapshot {
  std::string path;
  reports::ProcessInfo process;
  uint64_t held_bytes = 0;
};

struct RunSnapshots {
  std::vector<LastSnapshot> processes;  // The one that holds most comes first.
  std::vector<std::string> errors;      // One for each damaged file.
};

// What `command` and the processes that it started have left.
RunSnapshots CollectSnapshots(const process::RunFolder& folder, pid_t command);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_RUN_SNAPSHOTS_H_

// Gets the snapshots of a run, and checks its variant against them.

#ifndef HELDMEM_CLI_COMPARE_SNAPSHOTS_H_
#define HELDMEM_CLI_COMPARE_SNAPSHOTS_H_

#include <cstdint>
#include <string>

#include "cli/compare/experiment.h"
#include "cli/compare/memory_watch.h"
#include "process/tree.h"

namespace heldmem::cli {

// Asks each of a server's processes for a snapshot, and keeps it in `folder`.
void ReadLiveSnapshots(const Variant& variant,
                       const process::TreeMemory& memory, uint64_t idle_millis,
                       const std::string& folder, Run& run);

// Reads what a command's processes left in `folder`. The end of the run is when
// the largest of them exited, and this sets the RSS at that time.
void ReadExitSnapshots(const Variant& variant, const MemoryWatch& watch,
                       const std::string& folder, Run& run);

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_SNAPSHOTS_H_

// Fills a run in from its snapshots, and checks its variant against what the
// allocator itself reported in them.

#ifndef HELDMEM_CLI_COMPARE_SNAPSHOTS_H_
#define HELDMEM_CLI_COMPARE_SNAPSHOTS_H_

#include <cstdint>
#include <string>

#include "cli/compare/experiment.h"
#include "cli/compare/memory_watch.h"
#include "process/tree.h"
#include "reports/snapshot/figures.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::cli {

// Sums the heaps of a run's processes.
class HeapTotals {
 public:
  void Add(const reports::Snapshot& snapshot);
  // Sets held bytes and fragmentation, as far as they are known.
  void WriteTo(Run& run) const;

 private:
  bool empty_ = true;
  double held_ = 0;
  double squared_margin_ = 0;
  reports::Ledger malloc_;
};

// Takes the allocator, its arenas and the verdict from the run's largest
// process. Its load ended `idle_millis` before the snapshot.
void ReadMainProcess(reports::Snapshot& snapshot, const std::string& path,
                     uint64_t idle_millis, Run& run);

// Why the variant did not take effect; empty if it did.
std::string FindMismatch(const Variant& variant,
                         const reports::AllocatorInfo& allocator);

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

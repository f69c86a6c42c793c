// Fills a run in from snapshots.

#ifndef HELDMEM_CLI_COMPARE_HEAP_FIGURES_H_
#define HELDMEM_CLI_COMPARE_HEAP_FIGURES_H_

#include <cstdint>
#include <string>

#include "cli/compare/experiment.h"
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

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_COMPARE_HEAP_FIGURES_H_

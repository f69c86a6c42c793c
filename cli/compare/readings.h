// Fills a run in from snapshots.

#ifndef HELDMEM_CLI_COMPARE_READINGS_H_
#define HELDMEM_CLI_COMPARE_READINGS_H_

#include <cstdint>
#include <string>

#include "cli/compare/experiment.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// Sums the heaps of a run's processes.
class HeapTotals {
 public:
  void Add(const Snapshot& snapshot);
  // Sets held bytes and fragmentation, as far as they are known.
  void WriteTo(Run& run) const;

 private:
  bool empty_ = true;
  double held_ = 0;
  double squared_margin_ = 0;
  Ledger malloc_;
};

// Takes the allocator, its arenas and the verdict from the run's largest
// process. Its load ended `idle_millis` before the snapshot.
void ReadMainProcess(Snapshot& snapshot, const std::string& path,
                     uint64_t idle_millis, Run& run);

}  // namespace heldmem::reports

#endif  // HELDMEM_CLI_COMPARE_READINGS_H_

// A JVM's memory against its limit: what each part takes now, and the most that
// its flag allows.

#ifndef HELDMEM_REPORTS_ANALYSIS_JVM_BUDGET_H_
#define HELDMEM_REPORTS_ANALYSIS_JVM_BUDGET_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct BudgetRow {
  std::string_view key;
  std::string_view label;
  uint64_t bytes = 0;
  bool estimated = false;
  std::optional<uint64_t> most = {};
  std::string bound = {};  // What sets that, or could.
};

struct JvmBudget {
  JvmFlags flags;
  std::optional<uint64_t> limit;
  // Under a limit they sum to what counts against it.
  std::vector<BudgetRow> rows;
  uint64_t heap = 0;
  uint64_t direct_buffers = 0;
  uint64_t beside_heap = 0;  // The rest of the process.
  uint64_t others = 0;       // The rest of the container.

  // What will be in use when the heap has grown to `max_heap`, as any heap does
  // in time, if nothing else grows.
  uint64_t NeedWith(uint64_t max_heap) const;
  uint64_t Need() const { return NeedWith(flags.max_heap); }
  bool Fits() const { return !limit || Need() <= *limit; }

  // These two leave room for the rest to grow as the JVM warms up, and are in
  // whole MiB. Nothing if no heap fits.
  std::optional<uint64_t> HeapThatFits() const;
  uint64_t LimitThatFits() const;
};

// Nothing unless the snapshot has a HotSpot's flags and a ledger. `holders` and
// `jvm` are of that snapshot.
std::optional<JvmBudget> BudgetOf(const Snapshot& snapshot,
                                  const Holders& holders, const JvmMemory& jvm);

// "-Xmx208m", with -Xms and the equal MaxRAMPercentage where they apply. Empty
// if no heap fits.
std::string FlagsThatFit(const Snapshot& snapshot, const JvmBudget& budget);

// A sentence on whether the heap fits the limit, or on which limit would.
std::string DescribeFit(const JvmBudget& budget);

// A sentence for each bound that the user set, and that a full heap leaves no
// room for.
std::vector<std::string> BoundsBeyondLimit(const JvmBudget& budget);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_JVM_BUDGET_H_

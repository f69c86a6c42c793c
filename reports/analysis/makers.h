// Presents some of a snapshot's holdings as if they were blocks, grouped by the
// function that made them. So one test of ages serves every kind of memory.

#ifndef HELDMEM_REPORTS_ANALYSIS_MAKERS_H_
#define HELDMEM_REPORTS_ANALYSIS_MAKERS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct Selection {
  std::vector<ResourceKind> kinds;
  bool by_count = false;  // Each weighs one, whatever its size.
  // Only the JVM's mappings of this area. Otherwise none of the JVM's.
  std::optional<JvmArea> jvm_area = {};
};

// In its tallies, `bytes` is the weight and `observed_bytes` what is resident.
class Makers {
 public:
  // `snapshot` must outlive this. `all` is of that snapshot.
  Makers(const Snapshot& snapshot, const Holders& all,
         const Selection& selection);
  Makers(const Makers&) = delete;
  Makers& operator=(const Makers&) = delete;

  const Holders& holders() const { return holders_; }
  // `stack` is that of one of the holders' traces.
  const Holding& HoldingOf(const Stack* stack) const {
    return *holdings_[stack - stacks_.data()];
  }

 private:
  std::vector<const Holding*> holdings_;
  std::vector<Stack> stacks_;  // For each of those. The traces point here.
  Holders holders_;
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_MAKERS_H_

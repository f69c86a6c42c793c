// The verdict on free memory that the allocator keeps.

#ifndef HELDMEM_REPORTS_ANALYSIS_RETENTION_H_
#define HELDMEM_REPORTS_ANALYSIS_RETENTION_H_

#include "reports/analysis/verdict.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

Verdict JudgeRetention(const Snapshot& snapshot, const Ledger& ledger);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_RETENTION_H_

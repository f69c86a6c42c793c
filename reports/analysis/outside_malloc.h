// The verdict on memory that does not come from malloc.

#ifndef HELDMEM_REPORTS_ANALYSIS_OUTSIDE_MALLOC_H_
#define HELDMEM_REPORTS_ANALYSIS_OUTSIDE_MALLOC_H_

#include <cstdint>

#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/verdict.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// Mappings and stacks, less what a JVM has in the ordinary course of things.
uint64_t BytesOutsideMalloc(const Ledger& ledger, const JvmMemory& jvm);

Verdict JudgeOutsideMalloc(const Snapshot& snapshot, const Ledger& ledger,
                           const JvmMemory& jvm);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_OUTSIDE_MALLOC_H_

// The parts of a page that describe the process's memory as a whole.

#ifndef HELDMEM_REPORTS_HTML_MEMORY_DATA_H_
#define HELDMEM_REPORTS_HTML_MEMORY_DATA_H_

#include <string_view>
#include <vector>

#include "reports/findings/report.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

// The label of a part that is not split into the JVM's areas, as the ledger's
// mappings are.
std::string_view WholeLabel(std::string_view key, std::string_view label,
                            const ProcessInfo& process);

// Each of these is null if the report has nothing for it.
Json LedgerData(const Analysis& analysis);
Json ContainerData(const Snapshot& snapshot);
Json TrendData(const std::vector<SnapshotSummary>& series);
Json ArenasData(const AllocatorInfo& allocator);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_MEMORY_DATA_H_

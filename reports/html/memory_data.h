// The parts of a page that describe the process's memory as a whole. Each is
// null if the report has nothing for it.

#ifndef HELDMEM_REPORTS_HTML_MEMORY_DATA_H_
#define HELDMEM_REPORTS_HTML_MEMORY_DATA_H_

#include <vector>

#include "reports/analysis/report.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

Json LedgerData(const Report& report);
Json ContainerData(const Snapshot& snapshot);
Json TrendData(const std::vector<Moment>& series);
Json ArenasData(const AllocatorInfo& allocator);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_MEMORY_DATA_H_

// The keys of the JSON report that reach beyond one moment or process.

#ifndef HELDMEM_REPORTS_RENDER_JSON_HISTORY_H_
#define HELDMEM_REPORTS_RENDER_JSON_HISTORY_H_

#include "reports/findings/report.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

Json HistoryKeys(const Report& report);

// A snapshot in brief.
Json JsonOf(const SnapshotSummary& summary);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_HISTORY_H_

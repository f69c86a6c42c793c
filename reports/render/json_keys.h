// Groups of keys of the JSON report.

#ifndef HELDMEM_REPORTS_RENDER_JSON_KEYS_H_
#define HELDMEM_REPORTS_RENDER_JSON_KEYS_H_

#include "reports/findings/report.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

// Those that describe the process's memory as a whole.
Json MemoryKeys(const Report& report);

// Its flags, counters and budget.
Json JvmKeys(const Report& report);

// Those that reach beyond one moment or process.
Json HistoryKeys(const Report& report);

// `service` and `descendants`.
Json ServiceKeys(const Report& report);

// Null without a scan.
Json ScanKeys(const Analysis& analysis);

Json FindingKeys(const Finding& finding);

// A snapshot in brief.
Json SummaryJson(const SnapshotSummary& summary);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_KEYS_H_

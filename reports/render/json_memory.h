// The keys of the JSON report that describe the process's memory as a whole.

#ifndef HELDMEM_REPORTS_RENDER_JSON_MEMORY_H_
#define HELDMEM_REPORTS_RENDER_JSON_MEMORY_H_

#include "reports/findings/report.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

Json MemoryKeys(const Report& report);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_MEMORY_H_

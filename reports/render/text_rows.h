// The rows of the text report: sites, or whole stacks.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_ROWS_H_
#define HELDMEM_REPORTS_RENDER_TEXT_ROWS_H_

#include "reports/analysis/sites.h"
#include "reports/findings/report.h"
#include "reports/render/text_page.h"

namespace heldmem::reports {

// Lists the callers of large sites in up to `branch_lines` more lines.
void WriteSites(const Report& report, const Sites& sites, size_t branch_lines,
                TextPage& page);

void WriteStacks(const Report& report, size_t count, TextPage& page);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_ROWS_H_

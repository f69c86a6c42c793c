// `heldmem report --format html`.

#ifndef HELDMEM_REPORTS_HTML_REPORT_PAGE_H_
#define HELDMEM_REPORTS_HTML_REPORT_PAGE_H_

#include "reports/analysis/report.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

// The page has every view, and opens on that of `report`.
void RenderHtml(const Report& report, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_REPORT_PAGE_H_

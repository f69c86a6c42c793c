// `heldmem report --format html`. One analysis serves every view.

#ifndef HELDMEM_REPORTS_HTML_REPORT_PAGE_H_
#define HELDMEM_REPORTS_HTML_REPORT_PAGE_H_

#include "reports/findings/report.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

// The page has every view, and opens on `first`.
void RenderHtml(const Analysis& analysis, View first, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_REPORT_PAGE_H_

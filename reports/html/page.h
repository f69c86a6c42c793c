// Writes the page, given its data. No text in the data can end its script.

#ifndef HELDMEM_REPORTS_HTML_PAGE_H_
#define HELDMEM_REPORTS_HTML_PAGE_H_

#include <string_view>

#include "reports/render/sink.h"

namespace heldmem::reports {

// `json` is a Page of page/data.d.ts.
void WritePage(std::string_view json, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PAGE_H_

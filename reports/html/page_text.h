// The page around its data. bundle.sh defines these from page/ and its
// libraries.

#ifndef HELDMEM_REPORTS_HTML_PAGE_TEXT_H_
#define HELDMEM_REPORTS_HTML_PAGE_TEXT_H_

#include <string_view>

namespace heldmem::reports {

extern const std::string_view kBeforeData;
extern const std::string_view kAfterData;

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PAGE_TEXT_H_

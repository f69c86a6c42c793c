// Writes pages of HTML. No text in their data can end their script.

#ifndef HELDMEM_REPORTS_HTML_PAGE_H_
#define HELDMEM_REPORTS_HTML_PAGE_H_

#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/diff.h"
#include "reports/findings/report.h"
#include "reports/render/formats.h"

namespace heldmem::reports {

// The page around its data. bundle.sh defines these from page/ and its
// libraries.
extern const std::string_view kBeforeData;
extern const std::string_view kAfterData;

// `json` is a Page of page/data.d.ts.
void WritePage(std::string_view json, const Sink& sink);

// One analysis serves every view.
// The page has every view, and opens on `first`.
void RenderHtml(const Analysis& analysis, View first, const Sink& sink);

// `warnings` are those of the two snapshots.
void RenderDiffHtml(const Diff& diff, std::vector<std::string> warnings,
                    const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PAGE_H_

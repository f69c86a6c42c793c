// `heldmem diff --format html`.

#ifndef HELDMEM_REPORTS_HTML_DIFF_PAGE_H_
#define HELDMEM_REPORTS_HTML_DIFF_PAGE_H_

#include <string>
#include <vector>

#include "reports/analysis/diff.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

// `warnings` are those of the two snapshots.
void RenderDiffHtml(const Diff& diff, std::vector<std::string> warnings,
                    const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_DIFF_PAGE_H_

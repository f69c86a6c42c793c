// The formats of `heldmem diff`.

#ifndef HELDMEM_REPORTS_RENDER_DIFF_H_
#define HELDMEM_REPORTS_RENDER_DIFF_H_

#include "reports/analysis/diff.h"
#include "reports/render/sink.h"
#include "reports/render/text_report.h"

namespace heldmem::reports {

void RenderDiffText(const Diff& diff, const TextOptions& options,
                    const Sink& sink);

void RenderDiffJson(const Diff& diff, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_DIFF_H_

// The report for scripts, as docs/json.md describes it.

#ifndef HELDMEM_REPORTS_RENDER_JSON_H_
#define HELDMEM_REPORTS_RENDER_JSON_H_

#include "reports/findings/report.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

void RenderJson(const Report& report, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_JSON_H_

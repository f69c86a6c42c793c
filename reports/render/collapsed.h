// The input of flame graph tools: "outer;inner BYTES", a line for each stack.

#ifndef HELDMEM_REPORTS_RENDER_COLLAPSED_H_
#define HELDMEM_REPORTS_RENDER_COLLAPSED_H_

#include "reports/analysis/profile.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

void RenderCollapsed(const Profile& profile, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_COLLAPSED_H_

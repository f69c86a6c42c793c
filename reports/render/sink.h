// Where a report goes, piece by piece: a large one is never whole in memory.

#ifndef HELDMEM_REPORTS_RENDER_SINK_H_
#define HELDMEM_REPORTS_RENDER_SINK_H_

#include <functional>
#include <string_view>

namespace heldmem::reports {

using Sink = std::function<void(std::string_view)>;

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_SINK_H_

// The formats of `heldmem report` and `heldmem diff`, other than HTML and
// pprof.

#ifndef HELDMEM_REPORTS_RENDER_FORMATS_H_
#define HELDMEM_REPORTS_RENDER_FORMATS_H_

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/diff.h"
#include "reports/analysis/profile.h"
#include "reports/findings/report.h"

namespace heldmem::reports {

// Where a report goes, piece by piece: a large one is never whole in memory.
using Sink = std::function<void(std::string_view)>;

struct TextOptions {
  size_t columns = 120;
  bool colour = false;
  size_t top = 0;             // Rows; 0 for as many as fit one screen.
  bool whole_stacks = false;  // A row is a stack, frame by frame, not a site.
  bool arenas = false;        // Every arena, and free memory by size.
};

// The program, its allocator and its size, in parts that are printable.
std::vector<std::string> HeaderOf(const Analysis& analysis);

// The profiled processes as a tree, and the large ones that are not profiled.
void RenderProcessesText(const Service& service, const TextOptions& options,
                         const Sink& sink);
void RenderProcessesJson(const Service& service, const Sink& sink);

void RenderText(const Report& report, const TextOptions& options,
                const Sink& sink);

// For scripts, as docs/json.md describes it.
void RenderJson(const Report& report, const Sink& sink);

// A summary for a ticket.
void RenderMarkdown(const Report& report, const Sink& sink);

// The input of flame graph tools: "outer;inner BYTES", a line for each stack.
void RenderCollapsed(const Profile& profile, const Sink& sink);

void RenderDiffText(const Diff& diff, const TextOptions& options,
                    const Sink& sink);

void RenderDiffJson(const Diff& diff, const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_FORMATS_H_

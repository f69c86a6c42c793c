// The report for people.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_REPORT_H_
#define HELDMEM_REPORTS_RENDER_TEXT_REPORT_H_

#include <cstddef>
#include <string>
#include <vector>

#include "reports/findings/report.h"
#include "reports/render/sink.h"

namespace heldmem::reports {

struct TextOptions {
  size_t columns = 120;
  bool colour = false;
  size_t top = 0;             // Rows; 0 for as many as fit one screen.
  bool whole_stacks = false;  // A row is a stack, frame by frame, not a site.
  bool arenas = false;        // Every arena, and free memory by size.
};

// The program, its allocator and its size, in parts that are printable.
std::vector<std::string> HeaderOf(const Snapshot& snapshot);

void RenderText(const Report& report, const TextOptions& options,
                const Sink& sink);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_REPORT_H_

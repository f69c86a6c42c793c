// The sections of the text report on the process's memory as a whole.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_MEMORY_H_
#define HELDMEM_REPORTS_RENDER_TEXT_MEMORY_H_

#include "reports/findings/report.h"
#include "reports/render/text_page.h"

namespace heldmem::reports {

// The parts of resident memory, and the container's.
void WriteLedger(const Report& report, TextPage& page);

// Every arena, the settings in force, and free memory by size.
void WriteArenas(const Snapshot& snapshot, TextPage& page);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_MEMORY_H_

// The sections of the text report. Each writes nothing if it has nothing to
// say.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_SECTIONS_H_
#define HELDMEM_REPORTS_RENDER_TEXT_SECTIONS_H_

#include "reports/analysis/sites.h"
#include "reports/findings/report.h"
#include "reports/render/text_page.h"

namespace heldmem::reports {

inline constexpr size_t kBarColumns = 12;

void WriteBarRow(std::string_view label, size_t label_columns,
                 std::string_view size, const std::string& bar,
                 std::string_view note, TextPage& page);

// Lists the callers of large sites in up to `branch_lines` more lines.
void WriteSites(const Report& report, const Sites& sites, size_t branch_lines,
                TextPage& page);

void WriteStacks(const Report& report, size_t count, TextPage& page);

// The parts of resident memory, and the container's.
void WriteLedger(const Report& report, TextPage& page);

// Every arena, the settings in force, and free memory by size.
void WriteArenas(const Snapshot& snapshot, TextPage& page);

// Unless the verdict has named the only one.
void WriteSuspects(const Report& report, TextPage& page);

// A service's largest processes, and what its cgroup is charged for.
void WriteService(const Report& report, TextPage& page);

void WriteTrend(const Report& report, TextPage& page);
void WriteOtherRuns(const Report& report, TextPage& page);
void WriteOutliers(const Report& report, TextPage& page);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_SECTIONS_H_

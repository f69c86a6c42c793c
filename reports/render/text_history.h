// The sections of the text report that reach beyond one moment or process. Each
// writes nothing if it has nothing to say.

#ifndef HELDMEM_REPORTS_RENDER_TEXT_HISTORY_H_
#define HELDMEM_REPORTS_RENDER_TEXT_HISTORY_H_

#include "reports/findings/report.h"
#include "reports/render/text_page.h"

namespace heldmem::reports {

// Unless the verdict has named the only one.
void WriteSuspects(const Report& report, TextPage& page);

void WriteTrend(const Report& report, TextPage& page);
void WriteOtherRuns(const Report& report, TextPage& page);
void WriteOutliers(const Report& report, TextPage& page);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_RENDER_TEXT_HISTORY_H_

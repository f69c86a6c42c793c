// The parts of a page's data, as page/data.d.ts describes them: the views, and
// the process's memory as a whole.

#ifndef HELDMEM_REPORTS_HTML_PAGE_DATA_H_
#define HELDMEM_REPORTS_HTML_PAGE_DATA_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "reports/findings/report.h"
#include "reports/html/page_stacks.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

inline constexpr size_t kSitesInPage = 500;

Json EstimateData(const Estimate& estimate);

// The first few of `callers`. `forks` different ones come after the last.
Json CallersData(std::vector<std::string> callers, size_t forks);

// A view's name and what it means, without its figures.
Json ViewHeading(View view);

// Adds its stacks to `stacks`.
Json ViewData(const Report& report, PageStacks& stacks);

// The page opens on `views[first]`.
Json ProfileData(Json views, const PageStacks& stacks, size_t first);

// Each of these is null if the report has nothing for it.
Json LedgerData(const Analysis& analysis);
Json ContainerData(const Analysis& analysis);
Json JvmData(const Analysis& analysis);
Json TimelineData(const Snapshot& snapshot);
Json TrendData(const std::vector<SnapshotSummary>& series);
Json ArenasData(const AllocatorInfo& allocator);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PAGE_DATA_H_

// The views of a page, as the Profile of page/data.d.ts.

#ifndef HELDMEM_REPORTS_HTML_PROFILE_DATA_H_
#define HELDMEM_REPORTS_HTML_PROFILE_DATA_H_

#include <cstddef>
#include <string>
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

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PROFILE_DATA_H_

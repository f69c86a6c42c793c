// The views of a page, as the Profile of page/data.d.ts.

#ifndef HELDMEM_REPORTS_HTML_PROFILE_DATA_H_
#define HELDMEM_REPORTS_HTML_PROFILE_DATA_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "reports/analysis/report.h"
#include "reports/analysis/sites.h"
#include "reports/html/page_stacks.h"
#include "reports/render/json_values.h"

namespace heldmem::reports {

inline constexpr size_t kSitesInPage = 500;

Json SiteData(const Site& site, const Estimate& estimate);

// Takes the reports' views one at a time. Their snapshots must outlive it.
class ProfileData {
 public:
  void AddView(const Report& report);

  // The page opens on the view that was added at position `first`.
  Json Finish(size_t first) &&;

 private:
  PageStacks stacks_;
  Json views_ = Json::array();
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_HTML_PROFILE_DATA_H_

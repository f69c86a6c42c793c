// What each URL of `heldmem serve` returns.

#ifndef HELDMEM_CLI_SERVE_PAGES_H_
#define HELDMEM_CLI_SERVE_PAGES_H_

#include <mutex>
#include <string>

#include <tuple>
#include "cli/serve/collector.h"
#include "cli/serve/http.h"
#include "reports/snapshot/view.h"

namespace heldmem::cli {

// Thread-safe.
class Pages {
 public:
  explicit Pages(Collector& collector) : collector_(collector) {}

  HttpResponse Answer(const HttpRequest& request);

 private:
  HttpResponse Profile(const HttpRequest& request, reports::View view,
                       bool as_go);

  Collector& collector_;
  // Guards the last profile, so that one is encoded at a time, and once.
  std::mutex mutex_;
  std::tuple<ProcessReports, reports::View, bool> last_asked_;
  std::string last_profile_;
};

}  // namespace heldmem::cli

#endif  // HELDMEM_CLI_SERVE_PAGES_H_

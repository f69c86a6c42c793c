#include "cli/serve/pages.h"

#include <algorithm>

#include "reports/snapshot/encoder.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/merger.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

constexpr char kIndex[] =
    "heldmem\n\n"
    "/metrics             for Prometheus\n"
    "/debug/pprof/heap    what is held; takes ?pid=, ?target= and ?view=\n"
    "/debug/pprof/allocs  the same, opening on all that was allocated\n";

// Whether the query leaves `name` out, or gives it as `value`.
bool Allows(const HttpRequest& request, const char* name,
            std::string_view value) {
  const auto found = request.query.find(name);
  return found == request.query.end() || found->second == value;
}

std::string Encode(const Readings& readings, View view) {
  if (readings.size() == 1) {
    return Gzip(EncodeSnapshot(*readings[0]->snapshot, view));
  }
  Merger merger;
  for (const auto& reading : readings) merger.Add(*reading->snapshot);
  merger.FinishSum();
  return Gzip(EncodeSnapshot(merger.merged(), view));
}

}  // namespace

HttpResponse Pages::Answer(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/metrics") {
    return {200, collector_.Collect()->metrics,
            "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (path == "/debug/pprof/heap") return Profile(request, View::kHeld);
  if (path == "/debug/pprof/allocs") return Profile(request, View::kAllocated);
  return {path == "/" || path == "/debug/pprof/" ? 200 : 404, kIndex};
}

HttpResponse Pages::Profile(const HttpRequest& request, View view) {
  // Go answers that with a difference, which a whole profile must not pass for.
  if (!Allows(request, "seconds", "0")) {
    return {400,
            "seconds= is not supported: fetch two profiles, and give them to "
            "`heldmem diff` or `pprof -diff_base`.\n"};
  }
  if (request.query.contains("view")) {
    const auto* named =
        std::ranges::find(kViews, request.query.at("view"), &ViewTraits::name);
    if (named == kViews.end()) return {400, "There is no such view.\n"};
    view = named->view;
  }

  const std::shared_ptr<const Collection> collection = collector_.Collect();
  Readings chosen;
  std::string errors;
  for (const auto& reading : collection->readings) {
    if (!Allows(request, "pid", std::to_string(reading->pid)) ||
        !Allows(request, "target", reading->target)) {
      continue;
    }
    if (reading->snapshot) {
      chosen.push_back(reading);
    } else {
      errors += Printable(reading->error) + "\n";
    }
  }
  if (chosen.empty() && !errors.empty()) return {503, errors};
  if (chosen.empty()) {
    return {collection->readings.empty() ? 503 : 404,
            "No such process is being served.\n"};
  }

  const std::scoped_lock lock(mutex_);
  if (chosen != last_readings_ || view != last_view_) {
    last_profile_ = Encode(chosen, view);
    last_readings_ = chosen;
    last_view_ = view;
  }
  return {200, last_profile_, "application/octet-stream"};
}

}  // namespace heldmem::reports

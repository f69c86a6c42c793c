#include "cli/serve/pages.h"

#include <algorithm>

#include "reports/snapshot/encoder.h"
#include "reports/snapshot/gzip.h"
#include "reports/snapshot/merger.h"
#include "util/text.h"

namespace heldmem::cli {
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

std::string Encode(const ProcessReports& latest, reports::View view) {
  if (latest.size() == 1) {
    return reports::Gzip(reports::EncodeSnapshot(*latest[0]->snapshot, view));
  }
  reports::Merger merger;
  for (const auto& report : latest) merger.Add(*report->snapshot);
  merger.FinishSum();
  return reports::Gzip(reports::EncodeSnapshot(merger.merged(), view));
}

}  // namespace

HttpResponse Pages::Answer(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/metrics") {
    return {200, collector_.Collect()->metrics,
            "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (path == "/debug/pprof/heap") {
    return Profile(request, reports::View::kHeld);
  }
  if (path == "/debug/pprof/allocs") {
    return Profile(request, reports::View::kAllocated);
  }
  return {path == "/" || path == "/debug/pprof/" ? 200 : 404, kIndex};
}

HttpResponse Pages::Profile(const HttpRequest& request, reports::View view) {
  // Go answers that with a difference, which a whole profile must not pass for.
  if (!Allows(request, "seconds", "0")) {
    return {400,
            "seconds= is not supported: fetch two profiles, and give them to "
            "`heldmem diff` or `pprof -diff_base`.\n"};
  }
  if (request.query.contains("view")) {
    const auto* named = std::ranges::find(
        reports::kViews, request.query.at("view"), &reports::ViewTraits::name);
    if (named == reports::kViews.end()) {
      return {400, "There is no such view.\n"};
    }
    if (named->view == reports::View::kLost) {
      return {400,
              "That takes a scan: use `heldmem report --view lost PID`.\n"};
    }
    view = named->view;
  }

  const std::shared_ptr<const Collection> collection = collector_.Collect();
  ProcessReports chosen;
  std::string errors;
  for (const auto& report : collection->latest) {
    if (!Allows(request, "pid", std::to_string(report->pid)) ||
        !Allows(request, "target", report->target)) {
      continue;
    }
    if (report->snapshot) {
      chosen.push_back(report);
    } else {
      errors += Printable(report->error) + "\n";
    }
  }
  if (chosen.empty() && !errors.empty()) return {503, errors};
  if (chosen.empty()) {
    return {collection->latest.empty() ? 503 : 404,
            "No such process is being served.\n"};
  }

  const std::scoped_lock lock(mutex_);
  if (chosen != last_chosen_ || view != last_view_) {
    last_profile_ = Encode(chosen, view);
    last_chosen_ = chosen;
    last_view_ = view;
  }
  return {200, last_profile_, "application/octet-stream"};
}

}  // namespace heldmem::cli

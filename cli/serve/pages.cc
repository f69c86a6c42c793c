#include "cli/serve/pages.h"

#include <algorithm>

#include "reports/render/json_values.h"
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
    "/debug/pprof/allocs  the same, opening on all that was allocated\n"
    "/go/debug/pprof/heap and /go/debug/pprof/allocs\n"
    "                     as a Go program serves them, for Pyroscope and "
    "Parca\n"
    "/targets             each process, for their HTTP service discovery\n";

// Whether the query leaves `name` out, or gives it as `value`.
bool Allows(const HttpRequest& request, const char* name,
            std::string_view value) {
  const auto found = request.query.find(name);
  return found == request.query.end() || found->second == value;
}

std::string Encode(const ProcessReports& latest, reports::View view,
                   bool as_go) {
  const auto encode = as_go ? reports::EncodeAsGo : reports::EncodeSnapshot;
  if (latest.size() == 1) {
    return reports::Gzip(encode(*latest[0]->snapshot, view));
  }
  reports::Merger merger;
  for (const auto& report : latest) merger.Add(*report->snapshot);
  merger.FinishSum();
  return reports::Gzip(encode(merger.merged(), view));
}

// A label that starts with __param_ becomes part of the query.
std::string ListTargets(const ProcessReports& latest, const std::string& host) {
  reports::Json list = reports::Json::array();
  for (const auto& report : latest) {
    if (!report->snapshot) continue;
    const std::string pid = std::to_string(report->pid);
    list.push_back(
        {{"targets", reports::Json::array({Printable(host)})},
         {"labels",
          {{"__param_pid", pid},
           {"pid", pid},
           {"target", Printable(report->target)},
           {"service_name", Printable(report->snapshot->process.program)}}}});
  }
  return list.dump();
}

}  // namespace

HttpResponse Pages::Answer(const HttpRequest& request) {
  const std::string& path = request.path;
  if (path == "/metrics") {
    return {200, collector_.Collect()->metrics,
            "text/plain; version=0.0.4; charset=utf-8"};
  }
  if (path == "/targets") {
    return {200, ListTargets(collector_.Collect()->latest, request.host),
            "application/json"};
  }
  const bool as_go = path.starts_with("/go/");
  const std::string_view rest = std::string_view(path).substr(as_go ? 3 : 0);
  if (rest == "/debug/pprof/heap") {
    return Profile(request, reports::View::kHeld, as_go);
  }
  if (rest == "/debug/pprof/allocs") {
    return Profile(request, reports::View::kAllocated, as_go);
  }
  return {path == "/" || path == "/debug/pprof/" ? 200 : 404, kIndex};
}

HttpResponse Pages::Profile(const HttpRequest& request, reports::View view,
                            bool as_go) {
  // Go answers that with a difference, which a whole profile must not pass for.
  if (!Allows(request, "seconds", "0")) {
    return {400,
            "seconds= is not supported: fetch two profiles, and give them to "
            "`heldmem diff` or `pprof -diff_base`.\n"};
  }
  if (request.query.contains("view")) {
    if (as_go) return {400, "Go's profiles have no views: leave out /go.\n"};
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
    if (!report->snapshot) {
      errors += Printable(report->error) + "\n";
    } else if (HasView(*report->snapshot, view)) {
      chosen.push_back(report);
    } else {
      errors += "The snapshot was cut short, and lacks that view.\n";
    }
  }
  if (chosen.empty() && !errors.empty()) return {503, errors};
  if (chosen.empty()) {
    return {collection->latest.empty() ? 503 : 404,
            "No such process is being served.\n"};
  }

  const std::scoped_lock lock(mutex_);
  if (auto asked = std::tuple(chosen, view, as_go); asked != last_asked_) {
    last_profile_ = Encode(chosen, view, as_go);
    last_asked_ = std::move(asked);
  }
  return {200, last_profile_, "application/octet-stream"};
}

}  // namespace heldmem::cli

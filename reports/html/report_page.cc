#include "reports/html/report_page.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "reports/analysis/allocator_state.h"
#include "reports/html/page.h"
#include "reports/html/profile_data.h"
#include "reports/render/sentences.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

Json LedgerData(const Report& report) {
  const Ledger& l = *report.snapshot.ledger;
  Json parts = Json::array();
  const auto add = [&](const char* key, const char* label, uint64_t bytes) {
    parts.push_back(
        {{"key", key}, {"label", label}, {"bytes", bytes}, {"note", ""}});
  };
  add("malloc_in_use", "malloc, in use", l.malloc_in_use);
  add("malloc_free", "malloc, free but kept", l.malloc_free);
  add("mappings", "other mappings", l.mappings);
  add("stacks", "thread stacks", l.stacks);
  add("files", "files", l.files);
  add("profiler", "heldmem", l.profiler);
  add("unexplained", "unexplained", l.unexplained);
  const uint64_t limit = report.snapshot.process.limit_bytes;
  return {{"total", l.total},
          {"limit", limit ? Json(limit) : Json()},
          {"parts", parts},
          {"notes", Json::array()}};
}

Json ArenaData(const Arena& arena) {
  const uint64_t kept = std::min(KeptBy(arena), arena.free);
  return {{"id", arena.id},
          {"in_use", arena.in_use},
          {"free", kept},
          {"returned", arena.free_resident ? Json(arena.free - kept) : Json()},
          {"threads", arena.threads ? Json(*arena.threads) : Json()}};
}

Json ArenasData(const AllocatorInfo& allocator) {
  Json rows = Json::array();
  for (const Arena& arena : allocator.arenas) rows.push_back(ArenaData(arena));
  const Arena sum = SumOfArenas(allocator);
  std::vector<std::string> notes;
  if (!sum.free_resident) {
    notes.push_back(allocator.name +
                    " does not say how much it has returned to the kernel, or "
                    "how much of what is free is resident.");
  }
  if (allocator.direct_bytes > 0) {
    notes.push_back("Another " + FormatSize(allocator.direct_bytes) +
                    " is in large blocks that belong to no arena.");
  }
  return {{"rows", rows}, {"total", ArenaData(sum)}, {"notes", Texts(notes)}};
}

Json AllViews(const Report& report) {
  ProfileData data;
  for (const ViewTraits& traits : kViews) {
    if (traits.view == report.view) {
      data.AddView(report);
    } else {
      data.AddView(Analyze(report.snapshot, traits.view));
    }
  }
  return std::move(data).Finish(static_cast<size_t>(report.view));
}

}  // namespace

void RenderHtml(const Report& report, const Sink& sink) {
  const Snapshot& snapshot = report.snapshot;
  Json page;
  page["title"] = Printable(snapshot.process.program) + " (pid " +
                  std::to_string(snapshot.process.pid) + ")";
  page["facts"] =
      Texts({snapshot.allocator.name + " " + snapshot.allocator.version,
             "up " + FormatDuration(UptimeMillis(snapshot))});
  page["verdict"] = {{"kind", report.verdict.kind},
                     {"text", Printable(report.verdict.text)},
                     {"evidence", Json::array()},
                     {"next_step", ""}};
  page["warnings"] = Texts(report.warnings);
  page["footer"] = Footer(report);
  if (snapshot.ledger) page["ledger"] = LedgerData(report);
  page["profile"] = AllViews(report);
  if (!snapshot.allocator.arenas.empty()) {
    page["arenas"] = ArenasData(snapshot.allocator);
  }
  WritePage(page.dump(), sink);
}

}  // namespace heldmem::reports

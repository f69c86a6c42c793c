#include <algorithm>
#include <string>

#include "reports/analysis/allocator_state.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/html/page_data.h"
#include "util/lists.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

constexpr size_t kSitesInTrend = 6;

Json BarData(uint64_t total, const Json& limit,
             const std::vector<LedgerRow>& rows) {
  Json parts = Json::array();
  for (const LedgerRow& row : rows) {
    parts.push_back({{"key", row.key},
                     {"label", row.label},
                     {"bytes", row.bytes},
                     {"estimated", row.estimated},
                     {"note", row.note}});
  }
  return {{"total", total}, {"limit", limit}, {"parts", parts}};
}

Json ArenaData(const Arena& arena) {
  const uint64_t kept = std::min(KeptBy(arena), arena.free);
  return {{"id", arena.id},
          {"in_use", arena.in_use},
          {"free", kept},
          {"returned", arena.free_resident ? Json(arena.free - kept) : Json()},
          {"threads", OrNull(arena.threads)}};
}

}  // namespace

Json LedgerData(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  if (!snapshot.ledger) return {};
  const std::optional<Limit> limit = LimitOf(snapshot);
  return BarData(snapshot.ledger->total, limit ? Json(limit->bytes) : Json(),
                 LedgerRows(snapshot.ledger, analysis.jvm_memory));
}

Json ContainerData(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  if (analysis.service != nullptr && !analysis.service->charged.empty()) {
    const Cgroup cgroup = snapshot.cgroup.value_or(Cgroup());
    return BarData(cgroup.usage, OrNull(cgroup.limit),
                   analysis.service->charged);
  }
  const std::optional<Limit> limit =
      snapshot.cgroup ? NextLimit(*snapshot.cgroup) : std::nullopt;
  if (!limit) return {};
  const Cgroup& cgroup = *snapshot.cgroup;
  std::vector<LedgerRow> rows = ContainerRows(snapshot);
  // The bar is against the limit that the verdict speaks of.
  const bool with_swap = limit->used == Unreclaimable(cgroup);
  const uint64_t swap = with_swap ? cgroup.swap : 0;
  if (swap > 0) rows.push_back({"swap", "in swap", swap, false, ""});
  return BarData(cgroup.usage + swap, limit->bytes, rows);
}

Json JvmData(const Analysis& analysis) {
  if (!analysis.budget) return {};
  const JvmBudget& budget = *analysis.budget;
  const Json rows = ListOf(budget.rows, [](const BudgetRow& row) {
    return Json{{"key", row.key},           {"label", row.label},
                {"bytes", row.bytes},       {"estimated", row.estimated},
                {"most", OrNull(row.most)}, {"bound", row.bound}};
  });
  const std::vector<TimelinePoint>& points = analysis.snapshot.timeline;
  const auto line = [&](std::string_view label, auto figure) {
    return Json{{"label", label},
                {"bytes", ListOf(points, [&](const TimelinePoint& point) {
                   return point.jvm ? OrNull(std::optional(*point.jvm.*figure))
                                    : Json();
                 })}};
  };
  return {
      {"rows", rows},
      {"limit", OrNull(budget.limit)},
      {"fit", DescribeFit(budget)},
      {"millis",
       ListOf(points,
              [](const TimelinePoint& point) { return point.uptime_millis; })},
      {"lines",
       {line("heap, committed", &JvmCounters::heap_committed),
        line("heap, in use", &JvmCounters::heap_used),
        line("heap, after a collection", &JvmCounters::heap_after_collection),
        line("metaspace, at a collection", &JvmCounters::metaspace_committed),
        line("code cache", &JvmCounters::code_cache_committed)}}};
}

Json TimelineData(const Snapshot& snapshot) {
  std::vector<TimelinePoint> points;
  for (const TimelinePoint& point : snapshot.timeline) {
    if (points.empty() || point.uptime_millis > points.back().uptime_millis) {
      points.push_back(point);
    }
  }
  if (points.size() < 2) return {};
  Json bands = Json::array();
  const auto add = [&](std::string_view key, std::string_view label,
                       std::optional<View> view, auto figure) {
    const auto bytes = Map(points, figure);
    if (std::ranges::max(bytes) == 0) return;
    bands.push_back({{"key", key},
                     {"label", label},
                     {"view", view ? NameOf(*view) : ""},
                     {"bytes", bytes}});
  };
  // What is held and untouched is not resident.
  const auto held = [](const TimelinePoint& point) {
    return std::min(point.held, point.anonymous);
  };
  const Ledger ledger = snapshot.ledger.value_or(Ledger());
  add("malloc_in_use", "held from malloc", View::kHeld, held);
  add("mappings", "other anonymous",
      ledger.malloc_free > ledger.mappings ? View::kPinned : View::kMapped,
      [&](const TimelinePoint& point) {
        return point.anonymous - held(point);
      });
  add("shared", "shared", View::kMapped, &TimelinePoint::shared);
  add("files", "backed by files", View::kMapped, &TimelinePoint::files);
  add("swap", "in swap", std::nullopt, &TimelinePoint::swapped);

  const std::optional<Limit> limit = LimitOf(snapshot);
  const auto counted = [&](const TimelinePoint& point) {
    const std::optional<Limit> then =
        point.cgroup && snapshot.process.limit_bytes == 0
            ? NextLimit(*point.cgroup)
            : std::nullopt;
    return then ? Json(then->used) : Json();
  };
  return {{"millis", Map(points, &TimelinePoint::uptime_millis)},
          {"bands", bands},
          {"limit", limit ? Json(limit->bytes) : Json()},
          {"container", ListOf(points, counted)}};
}

Json TrendData(const std::vector<SnapshotSummary>& series) {
  if (series.size() < 2) return {};
  Json millis = Json::array();
  for (const SnapshotSummary& summary : series) {
    millis.push_back(summary.uptime_millis);
  }

  Json parts = Json::array();
  for (const auto& [key, label, bytes] : PartsOver(series)) {
    parts.push_back({{"key", key}, {"label", label}, {"bytes", bytes}});
  }
  if (parts.empty() && series.back().resident) {
    parts.push_back({{"key", "anonymous"},
                     {"label", "in all"},
                     {"bytes", ListOf(series, [](const SnapshotSummary& each) {
                        return each.resident.value_or(0);
                      })}});
  }
  Json sites = Json::array();
  for (const std::string& name : TopHolders(series, kSitesInTrend)) {
    sites.push_back(
        {{"label", Printable(name)}, {"bytes", HeldOverTime(series, name)}});
  }
  return {{"millis", millis}, {"parts", parts}, {"sites", sites}};
}

Json ArenasData(const AllocatorInfo& allocator) {
  if (allocator.arenas.empty()) return {};
  const Arena sum = SumOfArenas(allocator);
  std::vector<std::string> notes;
  if (sum.is_estimate) {
    notes.emplace_back(
        "These are estimates: the free lists were too long, or too busy, to "
        "count.");
  }
  if (!sum.free_resident) {
    notes.push_back(allocator.name +
                    " does not say how much it has returned to the kernel, or "
                    "how much of what is free is resident.");
  }
  if (allocator.direct_bytes > 0) {
    notes.push_back("Another " + FormatSize(allocator.direct_bytes) +
                    " is in large blocks that belong to no arena.");
  }
  return {{"rows", ListOf(allocator.arenas, ArenaData)},
          {"total", ArenaData(sum)},
          {"notes", Texts(notes)}};
}

}  // namespace heldmem::reports

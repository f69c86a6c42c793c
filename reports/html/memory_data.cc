#include <algorithm>
#include <string>

#include "reports/analysis/allocator_state.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/html/page_data.h"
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

std::string_view WholeLabel(std::string_view key, std::string_view label,
                            const ProcessInfo& process) {
  return key == "mappings" && process.jvm != Jvm::kNoJvm
             ? "JVM and other mappings"
             : label;
}

Json LedgerData(const Analysis& analysis) {
  const Snapshot& snapshot = analysis.snapshot;
  if (!snapshot.ledger) return {};
  const std::optional<Limit> limit = LimitOf(snapshot);
  return BarData(snapshot.ledger->total, limit ? Json(limit->bytes) : Json(),
                 LedgerRows(snapshot, analysis.jvm_memory));
}

Json ContainerData(const Snapshot& snapshot) {
  const std::optional<Limit> limit =
      snapshot.cgroup ? NextLimit(*snapshot.cgroup) : std::nullopt;
  if (!limit) return {};
  const Cgroup& cgroup = *snapshot.cgroup;
  std::vector<LedgerRow> rows = ContainerRows(cgroup);
  // The bar is against the limit that the verdict speaks of.
  const bool with_swap = limit->used == Unreclaimable(cgroup);
  const uint64_t swap = with_swap ? cgroup.swap : 0;
  if (swap > 0) rows.push_back({"swap", "in swap", swap, false, ""});
  return BarData(cgroup.usage + swap, limit->bytes, rows);
}

Json TrendData(const std::vector<SnapshotSummary>& series) {
  if (series.size() < 2) return {};
  Json millis = Json::array();
  for (const SnapshotSummary& summary : series) {
    millis.push_back(summary.uptime_millis);
  }

  // A stacked chart cannot show a gap.
  Json parts = Json::array();
  if (std::ranges::all_of(
          series, [](const SnapshotSummary& m) { return !!m.ledger; })) {
    for (const LedgerPart& part : kLedgerParts) {
      Json bytes = Json::array();
      for (const SnapshotSummary& summary : series) {
        bytes.push_back(summary.ledger.value_or(Ledger()).*part.bytes);
      }
      parts.push_back(
          {{"key", part.key},
           {"label", WholeLabel(part.key, part.label, series.back().process)},
           {"bytes", bytes}});
    }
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

#include "reports/analysis/ledger_rows.h"

#include "util/text.h"

namespace heldmem::reports {
namespace {

std::string NoteOn(const LedgerPart& part, const Ledger& ledger) {
  constexpr uint64_t kWorthSaying = 1 << 20;
  if (part.bytes == &Ledger::malloc_free &&
      ledger.reclaimable >= kWorthSaying) {
    return "a trim would return " + FormatSize(ledger.reclaimable.value_or(0));
  }
  if (part.bytes == &Ledger::stacks && ledger.stack_count > 1) {
    return FormatCount(ledger.stack_count, "stack");
  }
  return "";
}

}  // namespace

std::vector<LedgerRow> LedgerRows(const Snapshot& snapshot,
                                  const JvmMemory& jvm) {
  std::vector<LedgerRow> rows;
  if (!snapshot.ledger) return rows;
  const Ledger& ledger = *snapshot.ledger;
  const bool spread = ledger.residency_is_estimate;
  for (const LedgerPart& part : kLedgerParts) {
    uint64_t bytes = ledger.*part.bytes;
    if (part.bytes == &Ledger::mappings) {
      for (size_t area = 0; area < kJvmAreas.size(); ++area) {
        if (jvm.by_area[area] == 0) continue;
        rows.push_back({kJvmAreas[area].key, kJvmAreas[area].label,
                        jvm.by_area[area], spread, ""});
      }
      bytes -= jvm.total;
    }
    const bool sampled =
        ledger.malloc_split_is_estimate && part.key.starts_with("malloc");
    rows.push_back(
        {part.key, part.label, bytes, spread || sampled, NoteOn(part, ledger)});
  }
  return rows;
}

std::optional<Limit> LimitOf(const Snapshot& snapshot) {
  if (const uint64_t chosen = snapshot.process.limit_bytes) {
    const uint64_t files = snapshot.ledger ? snapshot.ledger->files : 0;
    return Limit{chosen, ResidentBytes(snapshot).value_or(0) - files};
  }
  const std::optional<Cgroup>& cgroup = snapshot.cgroup;
  if (!cgroup || !cgroup->limit) return std::nullopt;
  return Limit{*cgroup->limit, cgroup->anonymous + cgroup->tmpfs};
}

}  // namespace heldmem::reports

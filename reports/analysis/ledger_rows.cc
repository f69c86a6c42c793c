#include "reports/analysis/ledger_rows.h"

#include <algorithm>
#include <iterator>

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

std::vector<LedgerRow> LedgerRows(const std::optional<Ledger>& known,
                                  const JvmMemory& jvm) {
  std::vector<LedgerRow> rows;
  if (!known) return rows;
  const Ledger& ledger = *known;
  const bool spread = ledger.residency_is_estimate;
  for (const LedgerPart& part : kLedgerParts) {
    uint64_t bytes = ledger.*part.bytes;
    if (part.bytes == &Ledger::mappings) {
      for (size_t area = 0; area < kJvmAreas.size(); ++area) {
        if (jvm.by_area[area] == 0) continue;
        rows.push_back({kJvmAreas[area].key, kJvmAreas[area].label,
                        jvm.by_area[area], spread, ""});
      }
      const bool split = spread || ledger.python_split_is_estimate;
      const LedgerRow heaps[] = {
          {"python_in_use", "Python, in use", ledger.python_in_use, split, ""},
          {"python_free", "Python, free but kept", ledger.python_free, split,
           ""},
          {"go_heap", "Go's heap", ledger.go_heap, spread,
           "Go's own heap profile has its objects"}};
      std::ranges::copy_if(heaps, std::back_inserter(rows),
                           [](const LedgerRow& row) { return row.bytes > 0; });
      bytes = OtherMappings(ledger, jvm);
    }
    const bool sampled =
        ledger.malloc_split_is_estimate && part.key.starts_with("malloc");
    rows.push_back(
        {part.key, part.label, bytes, spread || sampled, NoteOn(part, ledger)});
  }
  return rows;
}

std::vector<LedgerRow> ContainerRows(const Snapshot& snapshot) {
  if (!snapshot.cgroup) return {};
  const Cgroup& cgroup = *snapshot.cgroup;
  const uint64_t heap = std::min(HeapInTmpfs(snapshot), cgroup.tmpfs);
  constexpr char kDroppable[] = "the kernel can drop it";
  const uint64_t lazy = std::min(cgroup.lazy_free, cgroup.anonymous);
  const uint64_t kernel = cgroup.kernel.value_or(0);
  const uint64_t caches =
      std::min(cgroup.kernel_reclaimable.value_or(0), kernel);
  std::vector<LedgerRow> rows;
  const auto add = [&](bool shown, std::string_view key, std::string_view label,
                       uint64_t bytes, const char* note = "") {
    if (shown) rows.push_back({key, label, bytes, false, note});
  };
  add(true, "anonymous", "anonymous", cgroup.anonymous - lazy);
  add(lazy > 0, "lazy_free", "lazily freed", lazy, kDroppable);
  add(true, "page_cache", "page cache", cgroup.page_cache, kDroppable);
  add(heap > 0, "java_heap", "Java heap", heap);
  add(true, "tmpfs", "tmpfs", cgroup.tmpfs - heap);
  add(cgroup.kernel.has_value(), "kernel", "kernel", kernel - caches);
  add(caches > 0, "kernel_reclaimable", "kernel caches", caches, kDroppable);
  // Version 1 counts them apart from its usage.
  add(cgroup.sockets > 0 && cgroup.version != 1, "sockets", "socket buffers",
      cgroup.sockets);
  add(cgroup.hugetlb > 0, "hugetlb", "hugetlb pages", cgroup.hugetlb);
  return rows;
}

uint64_t UndroppableBytes(const Snapshot& snapshot) {
  const uint64_t anonymous = snapshot.timeline.empty()
                                 ? 0
                                 : snapshot.timeline.back().anonymous +
                                       snapshot.timeline.back().shared;
  if (!snapshot.ledger) {
    return anonymous > 0 ? anonymous
                         : ResidentBytes(snapshot).value_or(
                               TotalOf(snapshot, View::kHeld).bytes);
  }
  const Ledger& ledger = *snapshot.ledger;
  return std::clamp(anonymous,
                    ledger.total - std::min(ledger.total, ledger.files),
                    ledger.total);
}

uint64_t GainDuringSnapshot(const Snapshot& snapshot) {
  if (!snapshot.cgroup) return 0;
  const uint64_t later =
      snapshot.cgroup->own_anonymous +
      (snapshot.timeline.empty() ? 0 : snapshot.timeline.back().shared);
  return later - std::min(later, UndroppableBytes(snapshot));
}

std::optional<Limit> LimitOf(const Snapshot& snapshot) {
  if (const uint64_t chosen = snapshot.process.limit_bytes) {
    const uint64_t resident = ResidentBytes(snapshot).value_or(0);
    const uint64_t droppable =
        snapshot.ledger ? snapshot.ledger->files + snapshot.ledger->lazy_free
                        : 0;
    return Limit{chosen, resident - std::min(resident, droppable)};
  }
  return snapshot.cgroup ? NextLimit(*snapshot.cgroup) : std::nullopt;
}

}  // namespace heldmem::reports

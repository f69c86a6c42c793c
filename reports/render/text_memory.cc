#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/allocator_state.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/render/text_sections.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Joins the rows that would show no bar to speak of.
std::vector<LedgerRow> RowsWorthShowing(const Report& report, uint64_t total) {
  std::vector<LedgerRow> rows;
  LedgerRow rest = {"", "the rest", 0, false, ""};
  for (LedgerRow& row : LedgerRows(report.snapshot.ledger, report.jvm_memory)) {
    if (row.bytes >= total / 25 || row.key.starts_with("malloc")) {
      rows.push_back(std::move(row));
    } else {
      rest.bytes += row.bytes;
    }
  }
  if (rest.bytes > 0) rows.push_back(rest);
  return rows;
}

void WriteResident(const Report& report, uint64_t total, TextPage& page) {
  page.Section("Resident memory");
  const std::vector<LedgerRow> rows =
      RowsWorthShowing(report, page.options().arenas ? 0 : total);
  size_t label_columns = 0;
  for (const LedgerRow& row : rows) {
    label_columns = std::max(label_columns, row.label.size());
  }
  for (const LedgerRow& row : rows) {
    WriteBarRow(row.label, label_columns,
                (row.estimated ? "~" : "") + FormatSize(row.bytes),
                Bar(row.bytes, total, kBarColumns), row.note, page);
  }
}

void WriteBudget(const JvmBudget& budget, TextPage& page) {
  page.Section("The JVM's budget");
  const auto write = [&](std::string_view label, std::string_view now,
                         std::string_view most, std::string_view bound) {
    const std::string figures =
        fmt::format("  {:<25} {:>8} {:>9}  ", label, now, most);
    page.Row(figures, Columns(figures), bound, kFaint);
  };
  write("", "now", "at most", "");
  uint64_t total = 0;
  for (const BudgetRow& row : budget.rows) {
    total += row.bytes;
    write(row.label, (row.estimated ? "~" : "") + FormatSize(row.bytes),
          row.most            ? FormatSize(*row.most)
          : row.bound.empty() ? ""
                              : "no bound",
          row.bound);
  }
  write("in all", FormatSize(total),
        budget.limit ? FormatSize(*budget.limit) : "no bound", "the limit");
  page.Wrapped(DescribeFit(budget));
}

void WriteContainer(const Snapshot& snapshot, TextPage& page) {
  const Cgroup cgroup = snapshot.cgroup.value_or(Cgroup());
  if (!cgroup.limit && !cgroup.high) return;
  std::vector<std::string> parts = {
      fmt::format("Container: {} of {} used:", FormatSize(cgroup.usage),
                  FormatSize(cgroup.limit.value_or(cgroup.high.value_or(0))))};
  for (const LedgerRow& row : ContainerRows(snapshot)) {
    if (row.bytes < cgroup.usage / 50) continue;
    if (parts.size() > 1) parts.back() += ",";
    parts.push_back(fmt::format("{} {}", FormatSize(row.bytes), row.label));
  }
  const auto add_clause = [&](std::string clause) {
    if (parts.size() > 1) parts.back() += ";";
    parts.push_back(std::move(clause));
  };
  if (cgroup.swap + cgroup.swap_room >= kMiB) {
    add_clause(fmt::format("{} of {} in swap", FormatSize(cgroup.swap),
                           FormatSize(cgroup.swap + cgroup.swap_room)));
  }
  if (cgroup.high && *cgroup.high < cgroup.limit.value_or(UINT64_MAX)) {
    add_clause("throttled from " + FormatSize(*cgroup.high));
  }
  page.Joined(parts, " ", kPlain);
}

std::string SizeOrDash(std::optional<uint64_t> bytes) {
  return bytes ? FormatSize(*bytes) : "-";
}

void WriteArenaRow(std::string_view name, const Arena& arena, TextPage& page) {
  const auto counted = [&](std::optional<uint64_t> bytes) {
    return (bytes && arena.is_estimate ? "~" : "") + SizeOrDash(bytes);
  };
  page.Line(fmt::format("  {:>5} {:>9} {:>9} {:>9} {:>9} {:>8}", name,
                        counted(arena.in_use), counted(arena.free),
                        counted(arena.free_resident),
                        SizeOrDash(arena.resident),
                        arena.threads ? std::to_string(*arena.threads) : "-"));
}

void WriteFreeBySize(const Arena& sum, TextPage& page) {
  if (sum.free_by_size.empty()) return;
  page.Section("Free memory, by size of piece");
  const uint64_t most = std::ranges::max(sum.free_by_size);
  for (size_t i = 0; i < sum.free_by_size.size(); ++i) {
    if (sum.free_by_size[i] == 0) continue;
    WriteBarRow("from " + FormatSize(uint64_t{1} << i), 13,
                FormatSize(sum.free_by_size[i]),
                Bar(sum.free_by_size[i], most, kBarColumns), "", page);
  }
}

}  // namespace

void WriteBarRow(std::string_view label, size_t label_columns,
                 std::string_view size, const std::string& bar,
                 std::string_view note, TextPage& page) {
  const std::string figures =
      fmt::format("  {:<{}} {:>8}  ", label, label_columns, size);
  page.Row(figures + page.Styled(bar, kBlue) + "  ",
           Columns(figures) + kBarColumns + 2, note, kFaint);
}

void WriteLedger(const Report& report, TextPage& page) {
  const Snapshot& snapshot = report.snapshot;
  if (!snapshot.ledger) return;
  if (report.budget &&
      (report.budget->limit || report.verdict.cause == Cause::kJavaHeap)) {
    WriteBudget(*report.budget, page);
  } else {
    WriteResident(report, snapshot.ledger->total, page);
  }
  if (snapshot.ledger->mapped_again > snapshot.ledger->total / 20) {
    page.Wrapped("RSS reads " + FormatSize(snapshot.ledger->mapped_again) +
                 " more, since it counts memory each time that it is mapped.");
  }
  if (snapshot.ledger->lazy_free > snapshot.ledger->total / 20) {
    page.Wrapped(FormatSize(snapshot.ledger->lazy_free) +
                 " of this is lazily freed: the kernel can drop it.");
  }
  if (snapshot.ledger->huge_page_waste > snapshot.ledger->total / 20) {
    page.Wrapped("About " + FormatSize(snapshot.ledger->huge_page_waste) +
                 " of this is the untouched part of huge pages.");
  }
  if (snapshot.ledger->swapped > snapshot.ledger->total / 20) {
    page.Wrapped(FormatSize(snapshot.ledger->swapped) +
                 " more is swapped out.");
  }
  WriteContainer(snapshot, page);
}

void WriteArenas(const Snapshot& snapshot, TextPage& page) {
  const AllocatorInfo& allocator = snapshot.allocator;
  page.Section("Arenas");
  if (allocator.arenas.empty()) {
    return page.Wrapped("This snapshot has no figures from the allocator.");
  }
  page.Line(page.Styled(
      "  arena    in use      free      kept  resident  threads", kFaint));
  for (const Arena& arena : allocator.arenas) {
    WriteArenaRow(std::to_string(arena.id), arena, page);
  }
  const Arena sum = SumOfArenas(allocator);
  if (allocator.arenas.size() > 1) WriteArenaRow("all", sum, page);
  if (sum.is_estimate) {
    page.Wrapped(
        "~ is an estimate: the free lists were too long, or too busy, to "
        "count.");
  }

  if (const std::optional<Ledger>& ledger = snapshot.ledger) {
    page.Wrapped(
        fmt::format("Fragmentation: {} of malloc's resident memory is free.",
                    Percent(ledger->malloc_free,
                            ledger->malloc_free + ledger->malloc_in_use)));
  }
  std::vector<std::string> settings = {"In force:"};
  for (const std::string& setting : allocator.in_force) {
    settings.push_back(Printable(setting));
  }
  if (settings.size() > 1) page.Joined(settings, " ", kPlain);
  if (allocator.stall_nanos > 0) {
    page.Wrapped(
        fmt::format(
            "Reading these held a thread up for {:.2f} ms.",
            static_cast<double>(allocator.stall_nanos.value_or(0)) / 1e6),
        kFaint);
  }
  WriteFreeBySize(sum, page);
}

}  // namespace heldmem::reports

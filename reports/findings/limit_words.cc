#include "reports/findings/limit_words.h"

#include <algorithm>
#include <functional>

#include "fmt/format.h"
#include "reports/analysis/timeline.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

double RateOfUse(const Facts& facts, const std::vector<Finding>& findings) {
  const Snapshot& snapshot = facts.snapshot;
  if (snapshot.process.limit_bytes == 0) {
    const Series used = CgroupSeriesOf(
        snapshot, [](const Cgroup& cgroup) { return Unreclaimable(cgroup); });
    if (const auto rise = facts.ContainerRise(used)) {
      return rise->bytes_per_milli;
    }
  }
  if (facts.rise && facts.rise->gained() >= facts.least_leak()) {
    return facts.rise->bytes_per_milli;
  }
  double rate = 0;
  for (const Finding& finding : findings) {
    // Only the pages that are touched count, and headers count too.
    const bool is_asked_for = finding.cause == Cause::kMalloc &&
                              snapshot.ledger &&
                              !snapshot.sampling.goes_beyond_malloc;
    rate += finding.bytes_per_milli *
            (is_asked_for ? std::clamp(Ratio(snapshot.ledger->malloc_in_use,
                                             facts.holders.profile.total.bytes),
                                       0.01, 4.0)
                          : 1);
  }
  return rate;
}

// What counts against the limit.
std::vector<LedgerRow> PartsOfUse(const Facts& facts) {
  const Snapshot& snapshot = facts.snapshot;
  if (!snapshot.ledger) return {};
  std::vector<LedgerRow> rows = LedgerRows(snapshot.ledger, facts.jvm);
  std::erase_if(rows, [](const LedgerRow& row) { return row.key == "files"; });
  if (snapshot.process.limit_bytes != 0 || !snapshot.cgroup) return rows;

  const Cgroup& cgroup = *snapshot.cgroup;
  uint64_t own = UndroppableBytes(snapshot) + GainDuringSnapshot(snapshot);
  const uint64_t mapped_tmpfs =
      snapshot.timeline.empty() ? 0 : snapshot.timeline.back().shared;
  own -= std::min(own, mapped_tmpfs);
  const uint64_t heap = HeapInTmpfs(snapshot);
  if (heap > 0) {
    std::erase_if(rows,
                  [](const LedgerRow& row) { return row.key == "java_heap"; });
  }
  for (LedgerRow& row : ContainerRows(snapshot)) {
    if (row.key == "anonymous") {
      row.label = "other processes";
      row.bytes = cgroup.anonymous - std::min(cgroup.anonymous, own);
    }
    if (row.key == "tmpfs") {
      row.bytes -=
          std::min(row.bytes, mapped_tmpfs - std::min(mapped_tmpfs, heap));
    }
    // A note says that the kernel can drop it.
    if (row.note.empty()) rows.push_back(row);
  }
  rows.push_back({"swap", "swap", cgroup.swap, false, ""});
  return rows;
}

}  // namespace

std::optional<uint64_t> MillisToLimit(const Facts& facts,
                                      const std::vector<Finding>& findings) {
  if (!facts.limit || IsSum(facts.snapshot.process)) return std::nullopt;
  const double rate = RateOfUse(facts, findings);
  if (rate <= 0) return std::nullopt;
  return static_cast<uint64_t>(
      std::min(Real(facts.limit->Room()) / rate, 0x1p50));
}

std::string WhatFillsLimit(const Facts& facts) {
  if (!facts.limit || !facts.IsNearLimit()) return "";
  constexpr size_t kMostParts = 3;
  const Limit& limit = *facts.limit;
  std::vector<LedgerRow> rows = PartsOfUse(facts);
  std::ranges::stable_sort(rows, std::greater<>(), &LedgerRow::bytes);
  std::vector<std::string> parts;
  for (const LedgerRow& row : rows) {
    if (parts.size() == kMostParts || row.bytes < limit.used / 20) break;
    parts.push_back(fmt::format("{} ({})", row.label, FormatSize(row.bytes)));
  }
  const bool is_chosen = facts.snapshot.process.limit_bytes != 0;
  return fmt::format("{} is in use, and {} {}{}{}.", FormatSize(limit.used),
                     limit.throttles ? "throttling starts at"
                     : is_chosen     ? "HELDMEM_LIMIT is"
                                     : "the kill comes at",
                     FormatSize(limit.bytes), parts.empty() ? "" : ". Most is ",
                     Join(parts, " and "));
}

}  // namespace heldmem::reports

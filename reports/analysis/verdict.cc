#include "reports/analysis/verdict.h"

#include <algorithm>

#include "fmt/format.h"
#include "reports/analysis/figures.h"
#include "reports/analysis/interval.h"
#include "reports/analysis/ledger_rows.h"
#include "reports/analysis/outside_malloc.h"
#include "reports/analysis/retention.h"
#include "reports/util/numbers.h"
#include "reports/util/text.h"

namespace heldmem::reports {
namespace {

// No part of resident memory is a finding unless it is this large.
constexpr uint64_t kLeastFinding = 16 * kMiB;

std::string Subject(const Suspect& suspect) {
  return suspect.jvm_purpose
             ? std::string(NamesOf(*suspect.jvm_purpose).subject)
             : suspect.name;
}

bool IsSerious(const Suspect& suspect, const Snapshot& snapshot) {
  const uint64_t least =
      std::clamp(ResidentBytes(snapshot).value_or(0) / 20, 2 * kMiB, 64 * kMiB);
  return suspect.growth.gained() >= static_cast<double>(least);
}

std::optional<uint64_t> MillisToLimit(const Snapshot& snapshot,
                                      const std::vector<Suspect>& suspects) {
  const std::optional<Limit> limit = LimitOf(snapshot);
  if (!limit) return std::nullopt;
  double rate = 0;
  for (const Suspect& suspect : suspects) {
    rate += suspect.growth.bytes_per_milli;
  }
  // Only the pages that are touched count, and headers count too.
  if (snapshot.ledger) {
    rate *= std::clamp(Ratio(snapshot.ledger->malloc_in_use,
                             TotalOf(snapshot, View::kHeld).bytes),
                       0.01, 4.0);
  }
  const uint64_t room = limit->bytes - std::min(limit->bytes, limit->used);
  return static_cast<uint64_t>(
      std::min(static_cast<double>(room) / rate, 0x1p50));
}

Verdict Leak(const Snapshot& snapshot, const std::vector<Suspect>& suspects) {
  const Suspect& first = suspects.front();
  Verdict verdict = {
      "leak",
      fmt::format(
          "{} leak: {} holds {} and has gained {} {}.",
          first.growth.confidence == Confidence::kLow ? "Possible" : "Likely",
          Subject(first),
          SizeWithMargin(EstimateIn(snapshot, View::kHeld, first.held)),
          FormatRate(first.growth.bytes_per_milli),
          Since(first.growth.observed_millis, UptimeMillis(snapshot)))};
  if (snapshot.instances == 1) {
    verdict.millis_to_limit = MillisToLimit(snapshot, suspects);
  }
  if (verdict.millis_to_limit) {
    verdict.evidence =
        fmt::format("At this rate the limit is reached in about {}.",
                    FormatDuration(*verdict.millis_to_limit));
  }
  verdict.next_step = first.hint.text.empty()
                          ? "Find what should free these blocks, or bound "
                            "whatever collects them. No allocator will help."
                          : first.hint.text;
  return verdict;
}

// A cgroup's figures say nothing of one process among many.
bool HasCgroupToItself(const Snapshot& snapshot, const Ledger& ledger) {
  return snapshot.cgroup && snapshot.cgroup->limit &&
         snapshot.cgroup->anonymous < 4 * ledger.total + 2 * kLeastFinding;
}

std::optional<Verdict> InTheContainer(const Snapshot& snapshot,
                                      const Ledger& ledger) {
  if (!HasCgroupToItself(snapshot, ledger)) return std::nullopt;
  const Cgroup cgroup = snapshot.cgroup.value_or(Cgroup());
  const auto dominates = [&](uint64_t bytes) {
    return bytes >= std::max({kLeastFinding, cgroup.usage / 2,
                              cgroup.limit.value_or(0) / 8});
  };
  if (dominates(cgroup.tmpfs)) {
    return Verdict{
        "outside_malloc",
        fmt::format("Outside malloc: {} of the container's {} is tmpfs or "
                    "shared memory.",
                    FormatSize(cgroup.tmpfs), FormatSize(cgroup.usage)),
        "It counts against the limit, and the kernel cannot drop it.",
        "Look for files in /dev/shm and in memory-backed volumes."};
  }
  if (!dominates(cgroup.page_cache)) return std::nullopt;
  return Verdict{
      "page_cache",
      fmt::format("Page cache: {} of the container's {} is cached files, not "
                  "the program's memory.",
                  FormatSize(cgroup.page_cache), FormatSize(cgroup.usage)),
      "The kernel drops it before it kills anything.",
      "Alert on anonymous memory (container_memory_rss), not on total usage."};
}

std::optional<Verdict> InTheLedger(const Snapshot& snapshot,
                                   const Ledger& ledger, const JvmMemory& jvm) {
  const uint64_t least = kLeastFinding * snapshot.instances;
  const uint64_t outside = BytesOutsideMalloc(ledger, jvm);
  if (ledger.malloc_free >= std::max({least, ledger.total / 4, outside})) {
    return JudgeRetention(snapshot, ledger);
  }
  if (outside >= std::max(least, ledger.total / 3)) {
    return JudgeOutsideMalloc(snapshot, ledger, jvm);
  }
  if (auto verdict = InTheContainer(snapshot, ledger)) return verdict;
  if (ledger.files >= std::max(8 * least, ledger.total / 2)) {
    return Verdict{
        "page_cache",
        fmt::format("Page cache: {} of the {} resident is mapped files.",
                    FormatSize(ledger.files), FormatSize(ledger.total)),
        "The kernel can drop the pages that the program has not changed.",
        "`--view mapped` shows who mapped them."};
  }
  return std::nullopt;
}

// Why it cannot be called steady; empty if it can.
std::string Doubt(const Snapshot& snapshot, const Holders& holders,
                  const std::vector<Suspect>& suspects) {
  const uint64_t uptime = UptimeMillis(snapshot);
  const uint64_t held = holders.profile.total.bytes;
  if (!snapshot.allocator.shadowed_by.empty() ||
      snapshot.sampling.lost_bytes > held / 10) {
    return "heldmem has missed too much of the heap.";
  }
  if (!snapshot.ledger) return "without /proc, resident memory is not known.";
  if (snapshot.ledger->unexplained > snapshot.ledger->total / 5) {
    return "memory changed too fast to be accounted for.";
  }
  if (!suspects.empty()) {
    return fmt::format(
        "{} has gained {}, too little to judge.", Subject(suspects.front()),
        FormatSize(static_cast<uint64_t>(suspects.front().growth.gained())));
  }
  const uint64_t recent = NetGainWithin(holders, uptime / 4);
  const bool grew = recent >= std::max(4 * kMiB, held / 5);
  if (uptime < GrowthSearch().least_millis && (grew || held < kLeastFinding)) {
    return fmt::format("a run of {} is too short to show a leak.",
                       FormatDuration(uptime));
  }
  if (grew) {
    return fmt::format("{} is new in the last {}, but shows no trend yet.",
                       FormatSize(recent), FormatDuration(uptime / 4));
  }
  return "";
}

}  // namespace

std::string Verdict::AllText() const {
  std::string all = text;
  for (const std::string* more : {&evidence, &next_step}) {
    if (!more->empty()) all.append(" ").append(*more);
  }
  return all;
}

Verdict Judge(const Snapshot& snapshot, const Holders& holders,
              const std::vector<Suspect>& suspects, const JvmMemory& jvm) {
  if (!suspects.empty() && IsSerious(suspects.front(), snapshot)) {
    return Leak(snapshot, suspects);
  }
  // An allocator that we do not see looks like any other mapping.
  if (snapshot.ledger && snapshot.allocator.shadowed_by.empty()) {
    if (auto verdict = InTheLedger(snapshot, *snapshot.ledger, jvm)) {
      return *verdict;
    }
  }
  if (const std::string doubt = Doubt(snapshot, holders, suspects);
      !doubt.empty()) {
    return {"unknown", "No verdict: " + doubt};
  }
  Verdict steady = {"steady",
                    "Steady: nothing from malloc keeps growing, and little "
                    "memory is wasted."};
  const uint64_t heap = jvm[JvmArea::kJavaHeap] + jvm[JvmArea::kUnnamed];
  if (heap > ResidentBytes(snapshot).value_or(0) / 2) {
    steady.evidence = "Most is the Java heap, which -Xmx bounds.";
  }
  return steady;
}

}  // namespace heldmem::reports

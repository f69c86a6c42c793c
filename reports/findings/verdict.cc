#include <algorithm>

#include "fmt/format.h"
#include "reports/findings/finders.h"
#include "util/numbers.h"
#include "util/text.h"

namespace heldmem::reports {
namespace {

// Why it cannot be called steady; empty if it can.
std::string WhyNotSteady(const Facts& facts) {
  const auto& [snapshot, holders, suspects, jvm] = facts;
  const uint64_t uptime = UptimeMillis(snapshot);
  const uint64_t held = holders.profile.total.bytes;
  if (!snapshot.allocator.shadowed_by.empty() ||
      snapshot.sampling.lost_bytes > held / 10) {
    return "heldmem has missed too much of the heap.";
  }
  if (!snapshot.ledger) return "resident memory is unavailable on this system.";
  if (snapshot.ledger->unexplained > snapshot.ledger->total / 5) {
    return "memory changed too fast to be accounted for.";
  }
  if (!suspects.empty()) {
    return fmt::format(
        "{} has gained {}, too little to judge.", SubjectOf(suspects.front()),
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

Finding Judge(const Facts& facts) {
  for (Finder* find : kFinders) {
    if (std::optional<Finding> finding = find(facts)) {
      return *std::move(finding);
    }
  }
  if (const std::string why = WhyNotSteady(facts); !why.empty()) {
    return {VerdictKind::kUnknown, "No verdict: " + why};
  }
  Finding steady = {VerdictKind::kSteady,
                    "Steady: nothing from malloc keeps growing, and little "
                    "memory is wasted."};
  const uint64_t heap =
      facts.jvm[JvmArea::kJavaHeap] + facts.jvm[JvmArea::kUnnamed];
  if (heap > ResidentBytes(facts.snapshot).value_or(0) / 2) {
    steady.evidence = "Most is the Java heap, which -Xmx bounds.";
  }
  return steady;
}

}  // namespace heldmem::reports

// A finding, and the facts that it is made from. A snapshot's figures have
// passed the reader's limits, so adding those of one part cannot overflow.

#ifndef HELDMEM_REPORTS_FINDINGS_FINDING_H_
#define HELDMEM_REPORTS_FINDINGS_FINDING_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/suspects.h"
#include "reports/snapshot/snapshot.h"
#include "util/numbers.h"

namespace heldmem::reports {

enum class VerdictKind {
  kLeak,
  kRetention,
  kOutsideMalloc,
  kPageCache,
  kSteady,
  kUnknown
};

// Scripts and alerts depend on these.
inline std::string_view NameOf(VerdictKind kind) {
  constexpr std::array<std::string_view, 6> kNames = {
      "leak", "retention", "outside_malloc", "page_cache", "steady", "unknown"};
  return kNames[static_cast<size_t>(kind)];
}

// The texts are whole sentences, and not yet printable.
struct Finding {
  VerdictKind kind = VerdictKind::kUnknown;
  std::string text;
  std::string evidence = {};   // May be empty.
  std::string next_step = {};  // Likewise.
  // For a leak: when the limit will be reached at the present rate.
  std::optional<uint64_t> millis_to_limit = {};

  bool IsProblem() const {
    return kind != VerdictKind::kSteady && kind != VerdictKind::kUnknown;
  }
};

// No part of a process's resident memory is a finding unless it is this large.
inline constexpr uint64_t kLeastFinding = 16 * kMiB;

// A snapshot, and what is derived from it once for all findings.
struct Facts {
  const Snapshot& snapshot;
  const Holders& holders;
  const std::vector<Suspect>& suspects;
  const JvmMemory& jvm;

  // Null if there is none to go by: an allocator that we do not see looks like
  // any other mapping.
  const Ledger* ledger() const {
    return snapshot.ledger && snapshot.allocator.shadowed_by.empty()
               ? &*snapshot.ledger
               : nullptr;
  }
  // kLeastFinding for each process in a sum.
  uint64_t least_bytes() const {
    return kLeastFinding * std::max(snapshot.process.instances, 1U);
  }
};

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_FINDINGS_FINDING_H_

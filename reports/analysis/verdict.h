// Says what is wrong with a process's memory, and what to do about it.

#ifndef HELDMEM_REPORTS_ANALYSIS_VERDICT_H_
#define HELDMEM_REPORTS_ANALYSIS_VERDICT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/holders.h"
#include "reports/analysis/jvm_memory.h"
#include "reports/analysis/suspects.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

// The texts are whole sentences, and not yet printable.
struct Verdict {
  // leak, retention, outside_malloc, page_cache, steady or unknown.
  std::string_view kind;
  std::string text;
  std::string evidence = {};   // May be empty.
  std::string next_step = {};  // Likewise.
  // For a leak: when the limit will be reached at the present rate.
  std::optional<uint64_t> millis_to_limit = {};

  std::string AllText() const;
};

Verdict Judge(const Snapshot& snapshot, const Holders& holders,
              const std::vector<Suspect>& suspects, const JvmMemory& jvm);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_VERDICT_H_

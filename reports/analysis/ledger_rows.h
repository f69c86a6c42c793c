// The parts of resident memory, as every report names them.

#ifndef HELDMEM_REPORTS_ANALYSIS_LEDGER_ROWS_H_
#define HELDMEM_REPORTS_ANALYSIS_LEDGER_ROWS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/analysis/jvm_memory.h"
#include "reports/snapshot/snapshot.h"

namespace heldmem::reports {

struct LedgerPart {
  std::string_view key;  // In JSON and metrics.
  std::string_view label;
  uint64_t Ledger::* bytes;
};

inline constexpr std::array<LedgerPart, 7> kLedgerParts = {{
    {"malloc_in_use", "malloc, in use", &Ledger::malloc_in_use},
    {"malloc_free", "malloc, free but kept", &Ledger::malloc_free},
    {"mappings", "other mappings", &Ledger::mappings},
    {"stacks", "thread stacks", &Ledger::stacks},
    {"files", "code and files", &Ledger::files},
    {"profiler", "heldmem", &Ledger::profiler},
    {"unexplained", "unexplained", &Ledger::unexplained},
}};

struct LedgerRow {
  std::string_view
      key;  // Of a LedgerPart, or of a JvmArea within the mappings.
  std::string_view label;
  uint64_t bytes = 0;
  bool estimated = false;
  std::string note;
};

// They sum to the resident bytes. None if the snapshot has no ledger.
std::vector<LedgerRow> LedgerRows(const Snapshot& snapshot,
                                  const JvmMemory& jvm);

// HELDMEM_LIMIT, or else the cgroup's.
struct Limit {
  uint64_t bytes;
  uint64_t used;  // What counts against it and cannot be reclaimed.
};

std::optional<Limit> LimitOf(const Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_LEDGER_ROWS_H_

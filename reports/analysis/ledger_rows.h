// The parts of resident memory and of the container's, as every report names
// them, and the limit that they count against.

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
#include "schema/limit.h"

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
      key;  // Of a LedgerPart, or of a runtime's part of the mappings.
  std::string_view label;
  uint64_t bytes = 0;
  bool estimated = false;
  std::string note;
};

// They sum to the resident bytes. None without a ledger.
std::vector<LedgerRow> LedgerRows(const std::optional<Ledger>& known,
                                  const JvmMemory& jvm);

// The parts of what the snapshot's cgroup uses. Only those that it has no
// figure for, and the unusual ones that are empty, are left out.
std::vector<LedgerRow> ContainerRows(const Snapshot& snapshot);

// Its resident bytes that the kernel cannot drop. Those of files that it has
// changed are among them, as a JVM does its class archive's.
uint64_t UndroppableBytes(const Snapshot& snapshot);

// What the process had on top of those when its cgroup was read, later in the
// snapshot. It is no other process's.
uint64_t GainDuringSnapshot(const Snapshot& snapshot);

using schema::Limit;
using schema::Unreclaimable;

// HELDMEM_LIMIT, or else the cgroup's.
std::optional<Limit> LimitOf(const Snapshot& snapshot);

}  // namespace heldmem::reports

#endif  // HELDMEM_REPORTS_ANALYSIS_LEDGER_ROWS_H_

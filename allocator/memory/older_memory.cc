#include "allocator/memory/older_memory.h"

#include <algorithm>
#include <optional>

#include "allocator/backend/backend.h"

namespace heldmem {
namespace {

// From the last snapshot that had the allocator's figures, for those that lack
// them. Until there is one, all that has no other owner is taken for the
// allocator's.
uint64_t older_resident = UINT64_MAX;
constinit std::optional<double> older_in_use;

}  // namespace

void ClaimOlderMappings(const AllocatorStatistics& statistics, Ledger& ledger) {
  if (ThisBackend().code.empty()) return;
  if (statistics.has_arenas) {
    uint64_t resident = 0;
    for (uint32_t i = 0; i < statistics.arenas.size(); ++i) {
      const ArenaFigures& arena = statistics.arenas[i];
      resident += arena.resident.value_or(arena.in_use + arena.free);
    }
    older_resident = resident - std::min(resident, ledger.malloc_in_use);
  }
  const uint64_t of_jvm =
      ledger.java_heap.value_or(0) + ledger.code_cache.value_or(0);
  const uint64_t bytes = std::min(
      older_resident, ledger.mappings_without_stack -
                          std::min(ledger.mappings_without_stack, of_jvm));
  ledger.mappings_without_stack -= bytes;
  ledger.mappings -= bytes;
  ledger.malloc_in_use += bytes;
}

double InUseWithOlder(const AllocatorStatistics& statistics,
                      const Ledger& ledger, double touched, double untouched) {
  if (statistics.has_arenas) {
    double counted = static_cast<double>(ledger.direct_bytes) - untouched;
    for (uint32_t i = 0; i < statistics.arenas.size(); ++i) {
      counted += static_cast<double>(statistics.arenas[i].in_use);
    }
    older_in_use = std::max(0.0, counted - touched);
  }
  // What is not known to be free must not pass for retention.
  return older_in_use ? touched + *older_in_use
                      : static_cast<double>(ledger.malloc_in_use);
}

}  // namespace heldmem

// Where the process's resident memory is, and which stacks answer for it.

#ifndef HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_
#define HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_

#include <cstdint>
#include <optional>

#include "allocator/backend/statistics.h"
#include "allocator/profile/heap_profile.h"
#include "base/pages.h"
#include "base/text.h"

namespace heldmem {

// See Ledger in the snapshot schema.
struct Ledger {
  uint64_t total = 0;
  uint64_t malloc_in_use = 0;
  uint64_t malloc_free = 0;
  uint64_t mappings = 0;
  uint64_t stacks = 0;
  uint64_t files = 0;
  uint64_t profiler = 0;
  uint64_t unexplained = 0;

  bool malloc_split_is_estimate = false;
  std::optional<uint64_t> reclaimable;
  uint64_t mappings_without_stack = 0;
  uint32_t stack_count = 0;
  uint64_t huge_pages = 0;
  Text<16> huge_page_mode;
  uint64_t swapped = 0;
  bool residency_is_estimate = false;
  uint64_t direct_bytes = 0;
};

// See Sample in the snapshot schema.
struct StackShares {
  double pinned;
  double pinned_variance;
  uint64_t mapped_resident;
  uint64_t mapped_size;
  uint64_t mapped_count;
  uint64_t reserved_resident;
};

// By stack. Only the parts that are used take memory.
using ShareTable = SparseArray<StackShares, 3>;

// Has a thread of the program's run `errand`, from outside the allocator.
// Returns false if none would.
using ErrandRunner = bool (*)(void (*errand)(void* argument), void* argument);

class Survey {
 public:
  Survey() = default;
  ~Survey() { shares.Clear(); }
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  // `extent` is what pinning the heap profile returned. With a null
  // `run_errand` the allocator is not asked. What cannot be had stays absent.
  void Take(const HeapProfile::Extent& extent, ErrandRunner run_errand);

  std::optional<Ledger> ledger;
  AllocatorStatistics statistics;
  std::optional<uint64_t> stall_nanos;
  ShareTable shares;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_

// Where the process's resident memory is, and which stacks answer for it.

#ifndef HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_
#define HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_

#include <cstdint>
#include <optional>

#include "allocator/backend/statistics.h"
#include "allocator/memory/holdings.h"
#include "allocator/profile/heap_profile.h"
#include "base/pages.h"
#include "schema/figures.h"

namespace heldmem {

struct Ledger : schema::Ledger<schema::Borrowed> {
  uint64_t direct_bytes = 0;  // The file has it under the allocator.
};

// See Sample in the snapshot schema.
struct StackShares {
  double pinned;
  double pinned_variance;
  uint64_t mapped_resident;
  uint64_t mapped_size;
  uint64_t mapped_count;
  uint64_t reserved_resident;
  double copied;
  std::optional<bool> is_reused;  // Of Python's objects.
};

// By stack. Only the parts that are used take memory.
using ShareTable = SparseArray<StackShares, 3>;

// Has a thread that libc knows call `function`, from outside the allocator.
// Returns false if none would.
using AllocatorCaller = bool (*)(void (*function)(void* argument),
                                 void* argument);

// How much time the walks through glibc's heaps may take. They hold nobody up.
enum class Effort : uint8_t {
  kFull,      // Seconds, for a heap that needs them.
  kRationed,  // Likewise, but for a twentieth of the time.
  kHurried,   // Tens of milliseconds.
};

class Survey {
 public:
  Survey() = default;
  ~Survey() { shares.Clear(); }
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;

  // For the writer. `extent` is what BeginRead returned. What cannot be had
  // stays absent. Once MustStop(), it returns within milliseconds, with
  // figures that mean nothing.
  void Take(const HeapProfile::Extent& extent, AllocatorCaller call_allocator,
            Effort effort);

  // Likewise, but only the threads, files and zombies, which are quick to
  // count.
  void TakeHoldings(const HeapProfile::Extent& extent);

  std::optional<Ledger> ledger;
  AllocatorStatistics statistics;
  std::optional<uint64_t> stall_nanos;  // 0 if no thread was borrowed.
  ShareTable shares;
  Holdings holdings;
};

}  // namespace heldmem

#endif  // HELDMEM_ALLOCATOR_MEMORY_SURVEY_H_
